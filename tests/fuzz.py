"""Coverage-guided fuzzing of the parsers: scripts/fuzz [SECONDS_EACH] [NAME…]

A parser may give a result or one of the collection's own errors. Anything else, or a hang, is a fault.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import atheris

# Only the process that fuzzes needs to know the coverage.
with atheris.instrument_imports(include=["ansible_collections" if os.environ.get("FUZZING") else "nothing"]):
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure import dropin, knobs
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import exclusions, values
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import PoolkeeperError
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import classads, config, mounts, schedd
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import origins
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs import judge as logs
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs.signatures import NEEDLES
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.exit_hook import hook_scripts
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import expressions
    from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import records
    from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import saved
    from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import plans

RECORDED = Path(__file__).parent / "unit" / "recorded"
NOW = datetime(2027, 1, 1)


def read_knobs(text):
    read = config.Config.from_dump(text)
    return [(read.integer(match[0]), read.flag(match[0])) for match, __ in read.matching(".*")]


def read_options(text):
    for reader in values.duration, values.day, values.count, values.percent, values.words, knobs.read:
        with suppress(PoolkeeperError):
            reader("option", text)
    exclusions.read_rule("option", {"path": text, "until": text[-10:]})


def read_log(text):
    time_format, __, lines = text.partition("\0") if "\0" in text else ("", "", text)
    logs.judge_lines("host", {"StarterLog.slot1": lines.split("\n")}, NOW, None, time_format)


# Each takes text, and has recorded files to start from.
PARSERS = {
    "queue": (lambda text: schedd.parse_listing(text, ["ClusterId", "Owner"]), "daemons/*/queue-*"),
    "ads": (classads.parse_json, "daemons/*/schedd-*"),
    "literal": (classads.literal, None),
    "config": (read_knobs, "daemons/*/config.txt"),
    "origins": (origins.parse_dump, "daemons/*/config.txt"),
    "drop-in": (dropin.knobs_of, None),
    "mounts": (lambda text: mounts.parse(os.fsencode(text)), "daemons/*/mountinfo-*"),
    "spool-name": (lambda text: records.recognise(("1", "0")[: 1 + len(text) % 2], text), None),
    "options": (read_options, None),
    "policy": (expressions.names_in, None),
    "hook": (hook_scripts.early_redirection, None),
    "log": (read_log, None),
    "plan": (lambda text: plans.parse(os.fsencode(text), "plan"), "plan.json"),
    "report": (lambda text: saved.parse(os.fsencode(text), "report"), "report.json"),
}


def fuzz(name, seconds):
    parse, pattern = PARSERS[name]

    def attempt(data):
        with suppress(PoolkeeperError):
            parse(os.fsdecode(data))

    with tempfile.TemporaryDirectory() as corpus:
        for number, path in enumerate(path for path in RECORDED.glob(pattern or "none") if path.is_file()):
            Path(corpus, str(number)).write_bytes(path.read_bytes()[:30_000])
        for number, needle in enumerate(NEEDLES if name == "log" else ()):
            Path(corpus, str(number)).write_text(f"12/31/26 23:00:00 (pid:7) slot1_1: {needle} 12.0 /a/b errno 13")
        limits = [f"-max_total_time={seconds}", "-timeout=10", "-seed=1", f"-artifact_prefix=.cache/fuzz-{name}-"]
        atheris.Setup([sys.argv[0], corpus, *limits], atheris.instrument_func(attempt))
        atheris.Fuzz()


def main(seconds="20", *names):
    if os.environ.get("FUZZING"):
        return fuzz(os.environ["FUZZING"], seconds)
    failed = False
    for name in names or PARSERS:  # libFuzzer ends its process
        done = subprocess.run(
            [sys.executable, __file__, seconds], env={**os.environ, "FUZZING": name}, capture_output=True, check=False
        )
        said = (done.stdout + done.stderr if done.returncode else done.stderr).decode(errors="replace").splitlines()
        failed |= bool(done.returncode)
        print(
            f"{name}:",
            "\n".join(line for line in said if not line.startswith(("#", "INFO"))) if done.returncode else said[-1],
        )
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
