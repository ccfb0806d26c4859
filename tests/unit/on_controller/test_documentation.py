"""What the documentation promises is what the code accepts."""

import importlib
import re
from pathlib import Path

import definitions
import pytest
import reference
import yaml

from ansible_collections.poolkeeper.htcondor.plugins.module_utils import _entry
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils import _names, _settings

CHECKOUT = Path(__file__).parents[3]
PLUGINS = "ansible_collections.poolkeeper.htcondor.plugins"
MODULES = sorted(path.stem for path in CHECKOUT.glob("plugins/modules/*.py"))  # tests/windows has those in PowerShell
PAGES = sorted([CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *CHECKOUT.glob("docs/**/*.md")])
RUNTIME = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())
ROLE_OPTIONS = {
    role.name: yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]
    for role in CHECKOUT.glob("roles/*")
}


@pytest.fixture(scope="module")
def documented():
    return reference.documented("module", "plugins/modules/*.py")


class SpecTakenError(Exception):
    pass


def accepted_by(name, monkeypatch):
    if "def main(" not in (CHECKOUT / f"plugins/modules/{name}.py").read_text():
        spec = importlib.import_module(f"{PLUGINS}.action.{name}").ARGUMENT_SPEC
        # The roles' steps are private, so their names are not documented.
        return {**spec, "step": {**spec["step"], "choices": ()}} if "internal" in name else spec

    def take(argument_spec, **others):
        raise SpecTakenError(argument_spec)

    monkeypatch.setattr(_entry, "AnsibleModule", take)
    with pytest.raises(SpecTakenError) as taken:
        importlib.import_module(f"{PLUGINS}.modules.{name}").main()
    return taken.value.args[0]


def essence(options, nested):
    return {
        name: (
            *(option.get(key) for key in ("type", "elements", "default")),
            bool(option.get("required")),
            sorted(option.get("choices", ())),
            essence(option.get(nested, {}), nested),
        )
        for name, option in options.items()
    }


@pytest.mark.parametrize("name", MODULES)
def test_module_documentation_agrees_with_its_argument_spec(name, documented, monkeypatch):
    page = documented[name]
    assert essence(page["doc"]["options"], "suboptions") == essence(accepted_by(name, monkeypatch), "options")
    assert yaml.safe_load(page["examples"])


def test_each_public_module_is_in_the_action_group_and_explains_an_old_python(documented):
    public = {name for name in MODULES if "(internal)" not in documented[name]["doc"]["short_description"]}
    on_hosts = {name for name in public if not (CHECKOUT / f"plugins/action/{name}.py").exists()}
    assert on_hosts == {name for name in RUNTIME["plugin_routing"]["modules"] if not name.startswith("win_")}
    assert on_hosts <= set(RUNTIME["action_groups"]["condor"])


def leads_somewhere(page, path, anchor):
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_page_names_only_variables_and_files_that_exist(page):
    text = page.read_text()
    named = set(re.findall(r"\bcondor_(?:cleanup|configure|report)_[a-z_]*[a-z]\b(?![<*_])", text))
    assert named - _names.KNOWN - set(MODULES) == set()
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    assert [link for link in links if not leads_somewhere(page, *link)] == []


def test_what_is_generated_is_up_to_date():
    fresh = {**definitions.files(), **reference.files()}
    paths = {*(CHECKOUT / path for path in fresh), *reference.FOLDER.iterdir()}
    present = {str(path.relative_to(CHECKOUT)): path.read_text() for path in paths if path.exists()}
    assert sorted(path for path in {*fresh, *present} if fresh.get(path) != present.get(path)) == [], (
        "run scripts/reference"
    )


def test_the_options_of_every_public_module_come_from_their_definitions():
    sources = [*CHECKOUT.glob("plugins/modules/*.py"), *CHECKOUT.glob("plugins/modules/*.yml")]
    public = {f"modules/{path.name}" for path in sources if "(internal)" not in path.read_text()}
    assert public == {name for name in definitions.OPTIONS_IN if name.startswith("modules/")}


def test_the_variables_that_are_accepted_are_those_of_the_roles_and_playbooks():
    listed = {name for entries in ROLE_OPTIONS.values() for entry in entries.values() for name in entry["options"]}
    playbook = (CHECKOUT / "playbooks/windows_self_check.yml").read_text()
    of_playbooks = {*re.findall(r"{{ (condor_\w+)", playbook), "condor_explain", "condor_triage_collector"}
    assert listed | of_playbooks == _names.KNOWN - set(_settings.RESULTS)
