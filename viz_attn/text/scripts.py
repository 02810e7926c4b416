"""Which script a text is written in."""

import regex


def fitting_model(text: str) -> str | None:
    """The bundled classifier for the script that most of the text is in, if there is one."""
    letters = len(regex.findall(r"\p{L}", text))
    for name, script in {"chinese": r"\p{Han}", "english": "[A-Za-z]"}.items():
        if len(regex.findall(script, text)) > letters / 2:
            return name
    return None
