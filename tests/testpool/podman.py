"""Podman, and the cached image of each Debian suite."""

import fcntl
import hashlib
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = CHECKOUT / ".cache"
SUITES = {"trixie": "23.9", "sid": "25."}  # the HTCondor release that each suite packages
RECIPE = Path(__file__).with_name("build-image")


def podman(*args, check=True, stdin=None):
    done = subprocess.run(
        ["podman", "--runtime", "runc", *args], input=stdin or "", capture_output=True, text=True, check=False
    )
    if check and done.returncode:
        raise RuntimeError(f"podman {' '.join(args)} failed: {done.stderr}")
    return done


def image(suite):
    """The suite's image, built unless one from the same recipe is there."""
    name = f"localhost/poolkeeper-{suite}:{hashlib.sha256(RECIPE.read_bytes()).hexdigest()[:12]}"
    CACHE.mkdir(exist_ok=True)
    with open(CACHE / f"image-{suite}.log", "a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        if podman("image", "exists", name, check=False).returncode:
            log.truncate(0)
            built = subprocess.run([RECIPE, suite, name], stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
            if built.returncode:
                raise RuntimeError(f"Building the {suite} image failed:\n{Path(log.name).read_text()[-2000:]}")
    return name
