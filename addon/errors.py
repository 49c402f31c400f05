"""The one exception that users are meant to see."""


class PosewrightError(ValueError):
    """Bad input. The message names the bone, object or file, and the remedy."""
