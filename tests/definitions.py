"""What scripts/reference writes from the options' definitions: role specs, and parts of the modules' documentation."""

import copy
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import report_schemas
import yaml

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure.options import CONFIG, whole_seconds
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import values
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.options import (
    HTCONDOR,
    RULE_KEYS,
    RUN_KEYS,
    SWEEP,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import facts, journal_info
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs import info
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.catalogue import KINDS
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import quarantine_module
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils import (
    _configure_settings,
    _names,
    _settings,
    _watch_settings,
)
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.delivery import settings as delivery
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._windows import configure as windows

CHECKOUT = Path(__file__).parents[1]
OPTIONS_MARK = "# written by scripts/reference, from the options' definitions"
RESULTS_MARK = "# scripts/reference fills in what tests/shared_results.yml has"

# How a value is written follows from the function that reads it.
FORMS = {
    values.age: "It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).",
    values.retention: "It needs a unit, as in V(12h) or V(7d), unless it is V(0). Minutes are V(min), not V(m).",
    values.duration: "A duration such as V(90s) or V(5m); a bare number is seconds.",
    values.time_limit: "A duration such as V(90s) or V(5m), up to a day; a bare number is seconds.",
    whole_seconds: "A duration such as V(90s), V(5m) or V(12h); a bare number is seconds.",
}


def without(options, others):

    return {name: option for name, option in options.items() if name not in others}


def budget_words(kind, prefix, is_of_the_pool):
    who = "No host of a pool clears" if is_of_the_pool else "A host clears no"
    whole = "the pool's jobs" if is_of_the_pool and "pool" not in kind.budget_share_of else kind.budget_share_of
    strictest = " Where hosts differ, the strictest wins." if is_of_the_pool else ""
    return {
        f"{prefix}budget_count": f"{who} {kind.title} if the number of {kind.budget_counts} is above this and "
        f"O({prefix}budget_percent) is passed too.{strictest}",
        f"{prefix}budget_percent": f"The budget for {kind.title} in percent of {whole}, leaked ones included. It "
        f"holds nothing back unless O({prefix}budget_count) is passed too.",
    }


def described(kind, name, option):
    """The limits, which all kinds have, get their description from the kind's own words."""
    words = {
        "min_age": kind.min_age_about,
        **budget_words(kind, "", kind.is_of_the_pool),
        **budget_words(kind, "pool_", True),
    }
    return option.described(option.about or words.get(name, ""))


def cleaner_options(kind):
    return {name: described(KINDS[kind], name, option) for name, option in KINDS[kind].options.items()}


OPTIONS_IN = {  # by file, for each place that has OPTIONS_MARK
    "doc_fragments/_options.py": [HTCONDOR, without(SWEEP, HTCONDOR)],
    "doc_fragments/_windows.py": [HTCONDOR],
    "modules/condor_config.py": [without(CONFIG, HTCONDOR)],
    "modules/condor_execute_gc.py": [cleaner_options("execute_dir")],
    "modules/condor_facts.py": [without(facts.OPTIONS, HTCONDOR)],
    "modules/condor_ghost_slots.py": [cleaner_options("ghost_slot")],
    "modules/condor_journal_info.py": [journal_info.options_for(KINDS)],
    "modules/condor_log_info.py": [without(info.OPTIONS, HTCONDOR)],
    "modules/condor_orphan_procs.py": [cleaner_options("orphan_proc")],
    "modules/condor_quarantine.py": [without(quarantine_module.OPTIONS, HTCONDOR)],
    "modules/condor_spool_gc.py": [cleaner_options("spool")],
    "modules/win_condor_config.py": [without(windows.OPTIONS, HTCONDOR)],
    "modules/win_condor_facts.yml": [without(facts.OPTIONS, HTCONDOR)],
    "modules/win_condor_orphan_procs.yml": [cleaner_options("win_orphan_proc")],
    "modules/win_condor_profile.yml": [cleaner_options("win_profile")],
}


def entry_of(name, option):
    """An option as Ansible's documentation has it."""
    assert option.about, f"the option {name} has no description"
    spec = {key: copy.deepcopy(value) for key, value in option.spec.items() if value is not None}
    if nested := spec.pop("options", None):
        spec["suboptions"] = {
            key: {"description": {**RULE_KEYS, **RUN_KEYS}[key], **one} for key, one in nested.items()
        }
    return {"description": f"{option.about} {FORMS.get(option.read, '')}".strip(), **spec}


def entries_of(options):
    return {name: entry_of(name, option) for name, option in options.items()}


def variables_of(table):
    """The same for a role's variables, which refer to each other by their own names."""
    variable_for = {name: variable for variable, (name, __) in table.items()}
    entries = entries_of({variable: option for variable, (__, option) in table.items()})
    for entry in entries.values():
        entry["description"] = re.sub(r"\bO\((\w+)", lambda found: f"O({variable_for[found[1]]}", entry["description"])
    return entries


class Role(NamedTuple):
    entry_points: dict  # by name: the short description, the description, and the variables
    sections: dict  # the variables again, by the heading under which the pages show them
    results: dict


def cleanup_role():
    sections = {"Variables": variables_of(_settings.GENERAL)}
    variables = dict(sections["Variables"])
    for kind, table in _settings.BY_KIND.items():
        worded = {variable: (name, described(KINDS[kind], name, option)) for variable, (name, option) in table.items()}
        # A variable that several kinds read is listed under the first.
        if own := without(variables_of(worded), variables):
            sections[f"Variables of `{kind}`"] = own
            variables.update(own)
    needs = [
        "Needs the linear strategy, and root on the hosts.",
        "It delivers its report as the variables of the role C(condor_report) say.",
    ]
    main = [
        *needs,
        "In check mode it says what it would clear.",
        "An unknown, null or empty variable that starts with C(condor_cleanup_) stops it; see C(docs/safety.md).",
    ]
    entry_points = {
        "main": ("Find, clear and report what an HTCondor pool leaks", main, variables),
        "audit": ("Find and report what an HTCondor pool leaks, and change nothing", needs, variables),
    }
    return Role(entry_points, sections, entries_of(_settings.RESULTS))


def configure_role():
    patience = entries_of({_settings.PATIENCE: _settings.HOST_PATIENCE})
    variables = {**variables_of(_configure_settings.VARIABLES), **patience}
    main = [
        "Checks the whole pending configuration, writes one file, reconfigures, and rolls back if a daemon suffers.",
        "The file holds what the variables say now. Only the tracking method stays when its variable is left out.",
        "Needs root on the hosts. The role changes every host of the batch at once; the playbook C(configure) rolls "
        "out.",
    ]
    plan = ["The first play of the playbook C(configure). In check mode it shows the drift."]
    entry_points = {
        "main": ("Enforce the configuration that prevents leaks", main, variables),
        "plan": ("Make every check, change nothing, and group the hosts that need a change", plan, variables),
    }
    return Role(entry_points, {"Variables": variables}, {})


def watch_role():
    variables = variables_of(_watch_settings.VARIABLES)
    main = [
        "Needs root, systemd and psutil on the hosts. It passes over Windows hosts and those without HTCondor.",
        "The check keeps the minimum ages, exclusions, delay and installation that the variables of the role "
        "C(condor_cleanup) have now.",
    ]
    entry_points = {"main": ("Install or remove the check that looks for leaks between runs", main, variables)}
    return Role(entry_points, {"Variables": variables}, {})


def report_role():
    hosts = entries_of({"condor_hosts": _names.OF_PLAYBOOKS["condor_hosts"]})
    hosts["condor_hosts"]["type"] = "raw"  # a pattern may also be a list
    variables = {**variables_of(delivery.VARIABLES), **hosts}
    delivering = {name: variables[name] for name in delivery.DELIVERY}
    main = ["It looks at no HTCondor host. It also writes and delivers in check mode."]
    deliver = ["The playbooks C(audit) and C(remediate) end with this. It also delivers in check mode."]
    entry_points = {
        "main": ("Render a saved report again, or merge several, and deliver the result", main, variables),
        "deliver": ("Deliver the report that a run has just written", deliver, delivering),
    }
    return Role(
        entry_points, {"Variables": delivering, "Variables of `main` alone": without(variables, delivering)}, {}
    )


ROLES = {
    "condor_cleanup": cleanup_role(),
    "condor_configure": configure_role(),
    "condor_report": report_role(),
    "condor_watch": watch_role(),
}
PLAYBOOK_VARIABLES = entries_of(_names.OF_PLAYBOOKS)


class Dumper(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        """Indents lists, as ansible-lint wants."""
        return super().increase_indent(flow, False)


def as_yaml(data, indent=""):
    return textwrap.indent(yaml.dump(data, Dumper=Dumper, sort_keys=False, width=92), indent)


def choices_of(entry):
    if not (choices := entry.get("choices")):
        return ""
    return f"{'Any' if entry['type'] == 'list' else 'One'} of {', '.join(f'V({choice})' for choice in choices)}."


def left_to_the_role(entry):
    """Ansible's own checks would refuse what `-e` and surveys send, such as `50%` or a choice in capitals."""
    loose = {
        "description": f"{entry['description']} {choices_of(entry)}".strip(),
        "type": "str" if entry["type"] in ("str", "path") else "raw",
    }
    return loose if entry.get("default") in (None, [], {}) else {**loose, "default": entry["default"]}


def role_spec(role):
    specs = {}
    for name, (summary, description, variables) in role.entry_points.items():
        options = {variable: left_to_the_role(entry) for variable, entry in variables.items()}
        # The same object again is written as an alias.
        options = next((spec["options"] for spec in specs.values() if spec["options"] == options), options)
        specs[name] = {"short_description": summary, "description": description, "options": options}
    return (
        "---\n# Written by scripts/reference, from the options' definitions.\n"
        "# Lists, numbers and flags are `raw`: the role reads them itself, so that `-e` and surveys work.\n"
        + as_yaml({"argument_specs": specs})
    )


def with_options(text, tables):
    block = re.compile(rf"^( *)options:  {re.escape(OPTIONS_MARK)}\n(?:\1 .*\n)*", re.MULTILINE)
    assert len(block.findall(text)) == len(tables)
    remaining = iter(tables)
    return block.sub(
        lambda found: f"{found[1]}options:  {OPTIONS_MARK}\n{as_yaml(entries_of(next(remaining)), found[1] + '  ')}",
        text,
    )


def merged(own, shared):
    if not isinstance(shared, dict):
        return shared
    return {**own, **{key: merged(own.get(key, {}), value) for key, value in shared.items()}}


def with_results(text, shared):
    """ansible-core 2.16 has no fragments for return values, so each module needs its copy."""
    head, rest = text.split(f"{RESULTS_MARK}\n")
    block, quotes, tail = rest.partition('"""')
    results = as_yaml(merged(yaml.safe_load(block), shared), "" if quotes else "  ")
    return f"{head}{RESULTS_MARK}\n{results}{quotes}{tail}"


def files():
    """By path in the checkout."""
    written = {
        f"plugins/{name}": with_options((CHECKOUT / "plugins" / name).read_text(), tables)
        for name, tables in OPTIONS_IN.items()
    }
    for group in yaml.safe_load((CHECKOUT / "tests/shared_results.yml").read_text()):
        for path in (f"plugins/modules/{name}" for name in group["modules"]):
            written[path] = with_results(written[path], group["results"])
    specs = {f"roles/{name}/meta/argument_specs.yml": role_spec(role) for name, role in ROLES.items()}
    return {**written, **specs, **report_schemas.files()}
