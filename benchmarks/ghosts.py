"""The time to clear twenty ghost slots with stopped starters on one node, beside the time for one."""

from testpool.provoke import ghosts

from . import usage
from .figures import require


def clear(sheet, pool, count):
    cases = ghosts.lost_releases(pool, [ghosts.STOPPED] * count)
    used, result = usage.of_module(pool.ep1, "condor_ghost_slots", min_age="0", confirm_delay="0", ignore_budgets=True)
    require("ghosts cleared", result["summary"]["cleared"], count)
    require("ghosts left", sum(case.present() for case in cases), 0)
    sheet.note(f"Ghosts: {count}", used)
    return used.wall


def run(sheet, pool):
    usage.equip(pool.ep1)
    ghosts.prepare(pool)
    one, many = (clear(sheet, pool, count) for count in (1, min(sheet.sized(20, least=2), 30)))  # it has 32 cores
    sheet.target("Time for all over the time for one", many / one, 1.5)
