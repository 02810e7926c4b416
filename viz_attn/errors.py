"""The one error that users can cause."""

import re


class InputError(ValueError):
    """A text, file or setting can't be used. The message is written for whoever supplied it."""

    def __init__(self, problem: str, advice: str = "", code: str = "") -> None:
        """It may quote a damaged file, so it is made fit to print. `advice` leads to the `code`."""
        shortened = re.sub(r"(?<!\S)(\S{400})\S+", r"\1…", problem)
        self.problem = shortened.encode(errors="backslashreplace").decode()
        self.advice, self.code = advice, code
        super().__init__(f"{self.problem} {advice}\n\n{code}" if code else self.problem)
