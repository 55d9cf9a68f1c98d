"""The two kinds of failure that a user is told about. The message names the cause."""


class InputError(Exception):
    """Bad usage, config or input: exit code 2."""


class RunError(Exception):
    """A failure at run time: exit code 1."""
