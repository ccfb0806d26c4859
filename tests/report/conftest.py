import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import page as html
from testpool.browser import chromium, open_report


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, or the page at a path. No page may raise an error, open a dialog or ask for anything."""
    pages = []

    def opened(report, place="", **options):
        path = report
        if isinstance(report, dict):
            path = tmp_path / f"{len(pages)}.html"
            path.write_text(html.render(report), encoding="utf-8")
        pages.append(open_report(browser, path, place, **options))
        return pages[-1]

    yield opened
    for page in pages:
        page.context.close()
        assert page.troubles == []
