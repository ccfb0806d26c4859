"""The errors that every layer shares. Like all of module_utils, this is private to the collection."""

from __future__ import annotations


class PoolkeeperError(Exception):
    """A failure whose message is written for the administrator."""


class NoAnswerError(PoolkeeperError):
    """A query failed, was cut, came late or was ambiguous. Nothing follows from it."""


class BadOptionError(PoolkeeperError):
    """An option has a value that it does not accept."""


class CancelledError(PoolkeeperError):
    """Nobody waits for this work any longer. Every later step raises it again."""
