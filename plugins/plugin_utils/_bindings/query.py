"""A program that answers one query through HTCondor's bindings, which can neither be interrupted nor run side by side.

It takes the few arguments of condor_status that a triage uses, and prints what that would.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

AD_TYPES = {"-schedd": "Schedd", "-master": "Master", "-negotiator": "Negotiator", "-submitters": "Submitter"}


def _value(ad: Any, name: str) -> object:
    with suppress(KeyError, UnicodeError):
        if type(value := ad.eval(name)) in (str, int, float, bool):  # not the enum of undefined and error
            return value
    return None


def _status(htcondor: Any, arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("condor_status")
    parser.add_argument("-pool", "-direct")
    parser.add_argument("-constraint")
    parser.add_argument("-json", action="store_true")
    parser.add_argument("-attributes", type=lambda names: names.split(","))
    parser.add_argument("-af:t", dest="attributes", nargs="+")
    parser.add_argument("-subsystem", dest="type", type=str.capitalize)
    for option, name in AD_TYPES.items():
        parser.add_argument(option, dest="type", action="store_const", const=name)
    given = parser.parse_args(arguments)
    ad_type = htcondor.AdType[given.type or "Startd"]
    ads = htcondor.Collector(given.pool).query(ad_type, given.constraint, given.attributes)
    rows = ({name: _value(ad, name) for name in given.attributes} for ad in ads)
    if given.json:
        json.dump([{name: value for name, value in row.items() if value is not None} for row in rows], sys.stdout)
    else:
        for row in rows:
            print(*("undefined" if value is None else value for value in row.values()), sep="\t")


def _jobs(htcondor: Any, address: str, constraint: str, *attributes: str) -> None:
    schedd = htcondor.Schedd(htcondor.classad.ClassAd({"MyAddress": address, "CondorVersion": htcondor.version()}))
    for ad in schedd.query(constraint, list(attributes)):
        print(json.dumps([_value(ad, name) for name in attributes]))


def main(what: str, *arguments: str) -> None:
    try:
        import htcondor2
    except ImportError as error:
        sys.exit(f"This needs HTCondor's Python bindings on the controller: pip install htcondor ({error})")
    try:
        if what == "condor_status":
            _status(htcondor2, arguments)
        elif what == "jobs":
            _jobs(htcondor2, *arguments)
        else:
            json.dump({name: str(htcondor2.param.get(name) or "") for name in arguments}, sys.stdout)
    except htcondor2.HTCondorException as error:
        sys.exit(f"{error} The daemon is down or out of reach, or its ALLOW_READ refuses the controller")


if __name__ == "__main__":
    main(*sys.argv[1:])
