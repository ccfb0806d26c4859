"""HTCondor's tools in advice. A person types them as printed, so they must reach the HTCondor that was examined."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any

from ..._host.installation import Daemon, Installation, locate


def environment(settings: Mapping[str, Any]) -> str:
    """What to put before a tool's name; nothing for the host's usual HTCondor."""
    words = ""
    config_file, bin_dir = locate(settings["config_file"], settings["bin_dir"])
    if config_file:
        words += f"CONDOR_CONFIG={shlex.quote(config_file)} "
    if bin_dir:
        sbin_dir = os.path.join(bin_dir, os.pardir, "sbin")
        words += f"PATH={shlex.quote(f'{bin_dir}:{sbin_dir}')} "
    return words


def is_usual(condor: Installation, daemon: Daemon, subsystem: str) -> bool:
    """Do the tools reach this daemon when they are given no name?"""
    knob = f"{subsystem}_ADDRESS_FILE"
    is_here = not condor.config.text(f"{subsystem}_HOST")
    return is_here and daemon.name == subsystem and daemon.config.text(knob) == condor.config.text(knob)
