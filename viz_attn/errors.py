"""The one error that users can cause."""


class InputError(ValueError):
    """A text, file or setting can't be used. The message is written for whoever supplied it."""
