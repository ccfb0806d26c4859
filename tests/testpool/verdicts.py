"""What one module run said about a case."""

from .controller import about


def verdicts(case, result):
    return {(one["verdict"], one["reason"], one["outcome"]) for one in about(case, result["findings"])}


def endings(case, result):
    return {(one["outcome"], one["outcome_reason"]) for one in about(case, result["findings"])}
