"""Errors that end the command with one plain line."""


class Trouble(Exception):
    """The job could not be done, so there is no verdict."""

    exit_code = 4


class UsageError(Trouble):
    """The command line, or a file that it names, is wrong."""

    exit_code = 2
