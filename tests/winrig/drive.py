"""A folder that stands for drive C:, and the profiles that tests lay out on it."""

import os
import time
from pathlib import Path

USERS = r"C:\users"
MACHINE_SID = "S-1-5-21-0-0-0"
OWN_SID = f"{MACHINE_SID}-1000"
GENERATED = "Dynamically created Condor account."
WEEK = 7 * 86400
# All that the failed DeleteProfile leaves.
LEFT_BEHIND = ("AppData/Local/Microsoft/Windows/", "AppData/Roaming/")


def age(path, seconds=WEEK):
    moment = time.time() - seconds
    for one in [path, *_below(path)]:
        os.utime(one, (moment, moment), follow_symlinks=False)


def _below(path):
    return [Path(folder, name) for folder, folders, files in os.walk(path) for name in folders + files]


class Drive:
    def __init__(self, root):
        self.root = root
        self.users = self.path(USERS)

    def path(self, windows_path):
        assert windows_path[:2].upper() == "C:", windows_path
        return self.root / windows_path[2:].replace("\\", "/").lstrip("/")

    def folder(self, windows_path, *contents, seconds_old=WEEK):
        """Names that end in a slash are folders."""
        top = self.path(windows_path)
        top.mkdir(parents=True)
        for name in contents:
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith("/"):
                (top / name).mkdir(exist_ok=True)
            else:
                (top / name).write_text(f"the text of {name}")
        age(top, seconds_old)
        return top

    def profile(self, name, *contents, **options):
        return self.folder(rf"{USERS}\{name}", *(contents or LEFT_BEHIND), **options)

    def profiles(self):
        return {path.name for path in self.users.iterdir()}

    def picture(self, *paths):
        """All that a change below these paths would show in."""
        everything = (one for path in paths for one in [path, *_below(path)])
        return {one: (one.lstat().st_mode, one.lstat().st_size, one.lstat().st_mtime_ns) for one in everything}
