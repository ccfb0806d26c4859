---
# Push the tag vX.Y.Z to publish that version. The environment `galaxy` must have the secret GALAXY_API_KEY.
name: Release
"on":
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  publish:
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    environment: galaxy
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install ansible-core
        run: pip install "ansible-core==2.21.*"
      - name: Refuse a tag that is not the collection's version
        run: |
          grep -qxF "version: ${GITHUB_REF_NAME#v}" galaxy.yml ||
            { echo "galaxy.yml has another version than $GITHUB_REF_NAME" >&2; exit 1; }
      - name: Put this repository's address in place of the example
        run: |
          sed -i "s|https://example.org/poolkeeper/htcondor|$GITHUB_SERVER_URL/$GITHUB_REPOSITORY|" galaxy.yml
          ! grep -F example.org galaxy.yml
      - name: Build the collection
        run: ansible-galaxy collection build
      - name: Publish it on Galaxy
        env:
          GALAXY_API_KEY: ${{ secrets.GALAXY_API_KEY }}
        run: ansible-galaxy collection publish --token "$GALAXY_API_KEY" ./*.tar.gz
      - name: Attach it to a release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --notes "See CHANGELOG.md." \
            ./*.tar.gz
