"""Errors that carry a message meant for the user."""


class PwimError(Exception):
    """A job could not be finished. The command line prints the message and exits with 1."""


class InputError(PwimError, ValueError):
    """The user's input is wrong. The message names the cause and the cure; exit status 2."""


class TrainingFailed(PwimError):
    """These settings cannot be trained: the loss diverged, or the model does not fit in memory."""
