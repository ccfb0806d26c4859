# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# ruff: noqa: E402
# mypy: allow-untyped-calls
from __future__ import annotations

DOCUMENTATION = r"""
name: collector
short_description: The machines that HTCondor's collectors know
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
description:
  - Lists the machines of one or more HTCondor pools, grouped by role, operating system and HTCondor version.
  - The source is a YAML file whose name ends in C(.yml) or C(.yaml).
  - Each host gets C(condor_machine), C(condor_address), C(condor_roles), C(condor_version), C(condor_platform),
    C(condor_os), C(condor_collector) and C(condor_ad).
requirements:
  - htcondor 24.0 or newer, on the controller
notes:
  - A collector that does not answer fails the source. Ansible only warns of a failed source unless
    C(any_unparsed_is_failed) is set in the C([inventory]) section of C(ansible.cfg).
  - A machine whose daemons have all stopped leaves the collector, and so this inventory.
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: Marks the file as a source for this plugin.
    type: str
    required: true
    choices: [poolkeeper.htcondor.collector]
  collectors:
    description:
      - One entry for each pool, as C(host) or C(host:port). Every pool must answer.
      - An entry may name a pool's redundant collectors, with commas or spaces between them. One of them must answer.
      - By default, C(COLLECTOR_HOST) of the controller's own HTCondor configuration.
    type: list
    elements: str
  constraint:
    description:
      - A ClassAd expression. A machine with slots is listed if any of its slots meets it, and another machine if its
        master's ad does.
    type: str
  attributes:
    description:
      - ClassAd attributes to put in C(condor_ad), from the machine's first slot or else from its daemons' ads.
    type: list
    elements: str
    default: []
  require_master:
    description: List only machines whose master is advertised. This leaves out most glideins.
    type: bool
    default: true
  token:
    description: An IDTOKEN with the C(READ) authorization, or one on each line for several pools.
    type: str
    env:
      - name: CONDOR_INVENTORY_TOKEN
  token_file:
    description: A file of such tokens, as C(condor_token_create) writes it.
    type: path
    env:
      - name: CONDOR_INVENTORY_TOKEN_FILE
  timeout:
    description: How long one collector may take, such as V(90s) or V(5m).
    type: str
    default: 60s
"""

EXAMPLES = r"""
# pool.yml. For every machine of one pool, plugin and collectors are enough.
# Here: two pools, of which the first has two collectors; no glideins; a group for each number of GPUs
plugin: poolkeeper.htcondor.collector
collectors:
  - cm1.example.org, cm2.example.org
  - cm.physics.example.org:9619
token_file: ~/.condor/tokens.d/inventory
constraint: GLIDEIN_Site =?= undefined
attributes: [TotalGPUs]
compose:
  ansible_host: condor_address
keyed_groups:
  - key: condor_ad.TotalGPUs | string
    prefix: gpus
cache: true
cache_plugin: ansible.builtin.jsonfile
cache_connection: ~/.cache/condor-inventory
cache_timeout: 600
"""

import json
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
from ansible.utils.display import Display
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._core import values
from ..module_utils._core.text import printable, shortened
from ..module_utils._errors import BadOptionError, NoAnswerError, PoolkeeperError
from ..plugin_utils._bindings.tokens import tokens_in
from ..plugin_utils._inventory import collector_query, hosts

Machines = dict[str, dict[str, Any]]
CACHE_VERSION = 1


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "poolkeeper.htcondor.collector"
    inventory: Any

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.lower().endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        given = self._read_config_data(path)
        try:
            # A misspelt constraint would select every machine.
            if unknown := sorted(map(str, given.keys() - self.option_definitions.keys())):
                raise BadOptionError(f"There is no option {', '.join(unknown)}")
            machines = self._machines(path, may_use_cache=cache)
        except PoolkeeperError as error:
            raise AnsibleParserError(printable(str(error))) from None
        for name, variables in sorted(machines.items()):
            if hosts.is_host_name(name):
                self._add(name, wrap_var(variables))
            else:
                Display().warning(f"The machine {shortened(name, 60)!r} is left out: that is no remote host's name.")

    def _machines(self, path: str, may_use_cache: bool) -> Machines:
        if not self.get_option("cache"):
            return self._ask_pools()
        key = self.get_cache_key(path)
        options = [self.get_option(name) for name in ("collectors", "constraint", "attributes", "require_master")]
        question = json.dumps([CACHE_VERSION, *options])
        with suppress(KeyError):
            if may_use_cache and self._cache[key]["question"] == question:
                return dict(self._cache[key]["machines"])
        machines = self._ask_pools()
        self._cache[key] = {"question": question, "machines": machines}
        return machines

    def _ask_pools(self) -> Machines:
        entries = self.get_option("collectors") or [collector_query.configured_collectors()]
        pools = [str(entry).replace(",", " ").split() for entry in entries]
        if not all(pools):
            raise BadOptionError("No collector is named. Set collectors, or COLLECTOR_HOST on the controller")
        machines: Machines = {}
        for collectors in pools:
            machines = {**self._ask_pool(collectors), **machines}
        return machines

    def _ask_pool(self, collectors: list[str]) -> Machines:
        """What any of them knows: one that has just restarted knows only a part."""
        constraint = (self.get_option("constraint") or "").strip()
        question = collector_query.Question(constraint, [str(name).strip() for name in self.get_option("attributes")])
        tokens = tokens_in(self.get_option("token"), self.get_option("token_file"))
        timeout = values.time_limit("timeout", self.get_option("timeout"))
        machines: Machines = {}
        troubles = []
        for collector in collectors:
            try:
                answer = collector_query.ask(collector, question, tokens, timeout)
            except NoAnswerError as error:
                troubles.append(f"The collector {collector} gave no machines: {error}.")
                continue
            found = hosts.machines_in(answer, question.attributes, self.get_option("require_master"))
            for name, variables in found.items():
                machines.setdefault(name, {**variables, "condor_collector": ",".join(collectors)})
        if len(troubles) == len(collectors):
            raise NoAnswerError(" ".join(troubles))
        for trouble in troubles:
            Display().warning(trouble)
        return machines

    def _add(self, name: str, variables: dict[str, Any]) -> None:
        for group in hosts.groups_of(variables):
            self.inventory.add_host(name, self.inventory.add_group(str(group)))
        for variable, value in variables.items():
            self.inventory.set_variable(name, variable, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, name, strict)
