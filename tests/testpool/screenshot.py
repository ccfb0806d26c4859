"""Makes docs/images/report.png: a real pool leaks, is audited and cleaned, and its page is photographed."""

import shutil

from . import sample
from .browser import chromium, open_report
from .controller import remediate
from .podman import CHECKOUT
from .pool import Pool, together
from .provoke import ghosts, orphans

FOLDER = CHECKOUT / "condor-report" / "screenshot"
SETTINGS = {"condor_report_dir": str(FOLDER), "condor_cleanup_kinds": "ghost_slot,orphan_proc,execute_dir,spool"}
IMAGE = CHECKOUT / "docs" / "images" / "report.png"


def make_report():
    shutil.rmtree(FOLDER, ignore_errors=True)
    pool = Pool("screenshot")
    try:
        pool.create("sid")
        sample.set_up(pool)
        remediate(pool, "--check", **SETTINGS)
        together(
            lambda: ghosts.stopped_starter_job_exited(pool, ep=pool.ep2),
            lambda: orphans.local_universe_hidden(pool),
            lambda: orphans.after_exit(pool, on=pool.ep2),
        )
        remediate(pool, **SETTINGS)
    finally:
        pool.destroy()


def photograph():
    with chromium() as browser:
        page = open_report(browser, FOLDER / "report.html", width=1160)
        hosts = page.locator("#hosts").bounding_box()
        IMAGE.parent.mkdir(exist_ok=True)
        top = {"x": 0, "y": 0, "width": 1160, "height": hosts["y"] + hosts["height"] + 12}
        page.screenshot(path=IMAGE, full_page=True, clip=top)


if __name__ == "__main__":
    make_report()
    photograph()
    print(IMAGE)
