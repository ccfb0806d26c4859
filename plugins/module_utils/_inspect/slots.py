"""The slots that a startd's configuration can give a job."""

from __future__ import annotations

import re

from .._host.config import Config

USUAL_PREFIX = "slot"


def possible_slots(config: Config) -> list[str]:
    """Short names of the static slots, and of a dynamic slot for each core of a partitionable one."""
    cores = config.integer("NUM_CPUS") or config.integer("DETECTED_CPUS") or 1
    slots: list[tuple[int, int]] = []  # the type, and how many dynamic slots it can have; 0 for a static one
    for number in sorted(int(match[1]) for match, __ in config.matching(r"NUM_SLOTS_TYPE_(\d+)")):
        count = config.integer(f"NUM_SLOTS_TYPE_{number}")
        slots += [(number, _most_dynamic(config, number, cores))] * (cores if count is None else count)
    if not slots:
        count = config.integer("NUM_SLOTS")
        slots = [(0, cores)] * (count or 1) if _is_partitionable_by_default(config) else [(0, 0)] * (count or cores)
    names = []
    for slot, (number, share) in enumerate(slots, 1):
        name = f"{config.text(f'SLOT_TYPE_{number}_NAME_PREFIX') or common_prefix(config)}{slot}"
        names += [f"{name}_{dynamic}" for dynamic in range(1, share + 1)] if share else [name]
    return names


def common_prefix(config: Config) -> str:
    return config.text("STARTD_RESOURCE_PREFIX") or USUAL_PREFIX


def uncountable_knob(config: Config) -> str | None:
    """A knob for the number of slots that we cannot evaluate, so that `possible_slots` is only a guess."""
    counts = (match[0] for match, __ in config.matching(r"NUM_CPUS|NUM_SLOTS(_TYPE_\d+)?"))
    return next((knob for knob in counts if config.integer(knob) is None), None)


def _is_partitionable_by_default(config: Config) -> bool:
    """The startd has this default in its code, so no dump shows it. It came with release 23."""
    if config.text("SLOT_TYPE_0_PARTITIONABLE"):
        return config.flag("SLOT_TYPE_0_PARTITIONABLE") is not False
    return not re.match(r"(\d|10)\.", config.text("CONDOR_VERSION"))


def _most_dynamic(config: Config, number: int, cores: int) -> int:
    if not config.may_be_true(f"SLOT_TYPE_{number}_PARTITIONABLE"):
        return 0
    share = re.search(r"\bcpus?\s*=\s*(\d+)\s*(%?) *(?:[,\n]|$)", config.text(f"SLOT_TYPE_{number}"), re.IGNORECASE)
    if not share:
        return cores
    return max(1, int(share[1]) * cores // 100 if share[2] else int(share[1]))
