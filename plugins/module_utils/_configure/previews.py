"""HTCondor's configuration as it would be with other text in our file. HTCondor's own reader works it out."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._errors import NoAnswerError, PoolkeeperError
from .._inspect.origins import TracedInstallation

USUAL_MAIN_FILES = ("/etc/condor/condor_config", "/usr/local/etc/condor_config", "~condor/condor_config")


class Preview(TracedInstallation):
    """Reads a copy of the configuration folder, and gives the real folder's path in its output."""

    def __init__(self, settings: Mapping[str, Any], main_file: str, copy: str = "", real: str = "") -> None:
        super().__init__(settings["timeout"], main_file, settings["bin_dir"])
        self._renaming = (copy, real)

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        try:
            return super().run(program, *arguments, environment=environment).replace(*self._renaming)
        except NoAnswerError as error:
            raise NoAnswerError(str(error).replace(*self._renaming)) from error


class Previews:
    """`scratch` is an empty folder that outlives the previews."""

    def __init__(self, settings: Mapping[str, Any], scratch: str) -> None:
        self._settings = settings
        self._scratch = scratch
        os.chmod(scratch, 0o711)  # condor_restart wants every file to be readable by HTCondor's account
        self.real = self.as_it_is()
        self._main = self._main_file()
        self._folders = self._config_folders()
        existing = [folder for folder in self._folders if os.path.isdir(folder)]
        if not existing:
            raise PoolkeeperError(f"LOCAL_CONFIG_DIR in {self._main} names no folder that exists. Make or name one.")
        paths = [os.path.join(folder, settings["name"]) for folder in existing]
        self.path = next((path for path in reversed(paths) if os.path.lexists(path)), paths[-1])

    def as_it_is(self) -> TracedInstallation:
        """The real files, read anew."""
        return TracedInstallation(self._settings["timeout"], self._settings["config_file"], self._settings["bin_dir"])

    def with_text(self, text: str) -> Preview:
        real, own = os.path.split(self.path)
        copy = tempfile.mkdtemp(dir=self._scratch)
        os.chmod(copy, 0o755)
        for name in set(os.listdir(real)) - {own}:
            os.symlink(os.path.join(real, name), os.path.join(copy, name))
        with open(os.path.join(copy, own), "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)
            os.fchmod(file.fileno(), 0o644)
        folders = ", ".join(copy if folder == real else folder for folder in self._folders)
        return Preview(self._settings, self._main_with(f"LOCAL_CONFIG_DIR = {folders}"), copy, real)

    def _main_with(self, *lines: str) -> str:
        descriptor, path = tempfile.mkstemp(dir=self._scratch)
        with open(descriptor, "w", encoding="utf-8", errors="surrogateescape") as file:
            start = (f"CONFIG_ROOT = {os.path.dirname(self._main)}", f"include : {self._main}")
            file.writelines(f"{line}\n" for line in (*start, *lines))
            os.fchmod(descriptor, 0o644)
        return path

    def _main_file(self) -> str:
        with suppress(NoAnswerError):  # the problem may be an edit of our own file, which this run can undo
            if sources := self.real.run("condor_config_val", "-config").split("\n\t"):
                listed = [source.split("\n")[0].strip() for source in sources]
                if found := next(filter(os.path.isabs, listed), None):
                    return found
        named = self.real.environment.get("CONDOR_CONFIG") or os.environ.get("CONDOR_CONFIG")
        for path in [named] if named else map(os.path.expanduser, USUAL_MAIN_FILES):
            if os.path.isfile(path):
                return str(path)
        places = named or " or ".join(USUAL_MAIN_FILES)
        raise PoolkeeperError(f"HTCondor's main configuration file is not at {places}. Name it in config_file.")

    def _config_folders(self) -> list[str]:
        """Those that the main file names are read first, whatever later files make of the knob."""
        alone = Preview(self._settings, self._main_with("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = .*", "LOCAL_CONFIG_FILE ="))
        folders = alone.config.words("LOCAL_CONFIG_DIR") or self.real.config.words("LOCAL_CONFIG_DIR")
        return [os.path.normpath(folder) for folder in folders]
