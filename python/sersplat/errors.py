"""Faults that the user can mend. Each message names the cause and the mend."""


class SersplatError(Exception):
    """Shown on the command line as one message, with exit status 1."""


class InputError(SersplatError, ValueError):
    """A file or an array that cannot be used."""


class UsageError(SersplatError, ValueError):
    """An unknown plugin or option, or arguments that do not go together. Exit status 2."""


class PluginError(SersplatError):
    """A plugin that is missing, broken or written for another plugin API."""


class SersplatWarning(UserWarning):
    """Something that the user should know and that does not stop the work."""
