"""The deadline for a host shares the process's one alarm with a task's own `timeout`."""

import signal
import time

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._action import _alarm, _Expired


@pytest.mark.parametrize(("outer", "inner", "inside", "after"), [(0.2, 60, 30, 0), (60, 0.2, 30, 0), (0.5, 0.3, 0, 30)])
def test_the_earliest_pending_deadline_ends_the_wait(outer, inner, inside, after):
    handler, start = signal.getsignal(signal.SIGALRM), time.monotonic()
    with pytest.raises(_Expired), _alarm(outer):
        with _alarm(inner):
            time.sleep(inside)
        time.sleep(after)
    assert time.monotonic() - start < 20
    assert (signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)) == (handler, (0, 0))
