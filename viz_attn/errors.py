"""The one error that users can cause."""

import re


class InputError(ValueError):
    """A text, file or setting can't be used. The message is written for whoever supplied it."""

    def __init__(self, message: str) -> None:
        """It may quote a damaged file, so it is made fit to print."""
        shortened = re.sub(r"(?<!\S)(\S{400})\S+", r"\1…", message)
        super().__init__(shortened.encode(errors="backslashreplace").decode())
