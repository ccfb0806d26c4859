# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
name: condor_hosts
short_description: The host pattern of the collection's playbooks (internal)
description:
  - Gives C(condor_hosts), or V(all). It fails where Ansible would pass over the play and report success.
  - This is a part of the playbooks. It can change in any release.
options:
  check_names:
    description: Also fail for an unknown variable, in a playbook that has no role to do so.
    type: bool
    default: false
  only_one:
    description: Give only the first of the hosts.
    type: bool
    default: false
  follow_plan:
    description: With a plan, give only the hosts that it needs.
    type: bool
    default: false
version_added: 0.2.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use a playbook, which calls this
  ansible.builtin.import_playbook: poolkeeper.htcondor.audit
"""

RETURN = r"""
_raw:
  description: The pattern.
  type: raw
"""

from typing import Any

from ansible.errors import AnsibleLookupError

from ..module_utils._errors import BadOptionError
from ..plugin_utils._ansible import HostsLookup, command_line
from ..plugin_utils._names import refuse_unknown
from ..plugin_utils._run.artifacts import plan_named_in
from ..plugin_utils._variables import Variables

VARIABLE = "condor_hosts"
ONLY_READING = ("syntax", "listhosts", "listtasks", "listtags")


class LookupModule(HostsLookup):
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        own = Variables(variables, self.lookup_in(variables))
        try:
            refuse_unknown(variables if kwargs.get("check_names") else ())
            own.refuse_blank(VARIABLE)
            given = own.get(VARIABLE)
        except BadOptionError as error:
            raise AnsibleLookupError(str(error)) from None
        pattern = "all" if given is None else given
        if not any(map(command_line().get, ONLY_READING)) and not self._matches(pattern, variables):
            raise AnsibleLookupError(f"No host matches {pattern} in the inventory and its limit, so nothing was done.")
        plan = plan_named_in(own, variables) if kwargs.get("follow_plan") else None
        if not (kwargs.get("only_one") or plan):
            return [pattern]
        allowed = set(variables["ansible_play_hosts_all"])
        hosts = [name for name in self.hosts_matching(pattern, variables) if name in allowed]
        return [(plan.hosts_needed(hosts, variables["groups"]) if plan else hosts[:1]) or pattern]

    def _matches(self, pattern: Any, variables: Any) -> bool:
        # Until its pattern is known, a play has all hosts that the limit leaves, but not the implicit localhost.
        allowed = set(variables["ansible_play_hosts_all"])
        if pattern == "all":
            return bool(allowed)
        named = self.hosts_matching(pattern, variables)
        return any(name in allowed or name not in variables["groups"]["all"] for name in named)
