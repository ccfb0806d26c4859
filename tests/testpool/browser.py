"""The Chromium on PATH, for pages in files. It is given no network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on PATH; scripts/setup installs it"
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=program, args=[*QUIET, "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        try:
            yield browser
        finally:
            browser.close()


def open_report(browser, path, place="", width=1280, height=900, **context):
    """The page once its script has run. `page.troubles` gathers errors, dialogs and requests for anything else."""
    page = browser.new_page(viewport={"width": width, "height": height}, offline=True, **context)
    page.set_default_timeout(120_000)
    page.troubles = []
    page.on("pageerror", lambda error: page.troubles.append(str(error)))
    page.on("console", lambda message: page.troubles.append(message.text))
    page.on("dialog", lambda dialog: (page.troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda one: one.url.startswith(path.as_uri()) or page.troubles.append(one.url))
    page.goto(path.as_uri() + place)
    if context.get("java_script_enabled", True):
        page.wait_for_selector("body[data-ready]")
    return page
