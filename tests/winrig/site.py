"""An inventory with a host under Wine, in the shape that testpool.controller takes for a pool."""

import json
import os

from .places import CHECKOUT, HERE


class Site:
    def __init__(self, host):
        self.folder = host.folder
        self.inventory = host.folder / "inventory.json"
        self.inventory.write_text(json.dumps({"all": {"hosts": {host.name: host.variables}}}))

    def environment(self):
        return {
            **os.environ,
            "ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / ".cache/collections"),
            "ANSIBLE_CONNECTION_PLUGINS": str(HERE / "plugins"),
            "ANSIBLE_NOCOLOR": "1",
        }
