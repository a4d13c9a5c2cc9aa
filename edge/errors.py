"""Errors that a user can fix. Each message names the cause and the fix, and is shown without a traceback."""


class LeafedgeError(Exception):
    """The base of every error that leafedge raises on purpose."""


class PhotoError(LeafedgeError):
    """A photo cannot be read."""


class PhotoTooLargeError(PhotoError):
    """A photo has more pixels than its reader allows."""


class ModelError(LeafedgeError):
    """A model file is missing, damaged or unfit for the job."""


class ConfigError(LeafedgeError):
    """A config or recipe holds a mistake."""


class DataError(LeafedgeError):
    """A set of labelled photos cannot be used as it stands."""
