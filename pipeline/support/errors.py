"""Failures that are reported as one message, without a traceback."""


class UserError(Exception):
    """Bad input or settings. The message names the file or setting, and the cause."""


class TrainingFailure(Exception):
    """A run that diverged or collapsed: the same settings would do so again."""
