"""Named pieces that provoke one leak, or one healthy look-alike, with real jobs."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..host import Host


@dataclass
class Case:
    name: str
    host: Host
    # What findings may call it: slot names, paths or pids.
    subjects: list
    # A leak is still there, or a look-alike is still unharmed. Asks the daemons and the kernel, never the collection.
    present: Callable[[], bool]
    undo: Callable[[], object] = lambda: None
    facts: dict = field(default_factory=dict)
