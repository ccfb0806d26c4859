"""One collector under as many names as the pool has hosts."""

from functools import partial

from ..pool import together


def mix(pool):
    spelt = {
        pool.ap1: "CM.pool.test:9618?sock=collector",
        pool.ap2: pool.cm.address,
        pool.ep1: "cm",
        pool.ep2: "cm.pool.test:9618",
    }
    together(*(partial(host.configure, "spelling", f"COLLECTOR_HOST = {name}") for host, name in spelt.items()))
