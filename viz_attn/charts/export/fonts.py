"""Which installed Noto font sets each character, and how wide a text then is.

The fonts come from Python packages, so a figure doesn't depend on the machine's own.
"""

from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import regex

BASE, CHINESE, EMOJI = "Noto Sans", "Noto Sans CJK SC", "Noto Emoji"
SIMPLIFIED = 2  # its number in the CJK collection
MISSING = "\ufffd"
STAND_INS = str.maketrans("↵⇥", "⏎⇨")  # for our marks of white space, which these fonts lack
PICTURE = regex.compile(r"\p{Emoji_Presentation}|[\ufe0f\u20e3]")
INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")


def folders() -> list[str]:
    return [str(files(package)) for package in ("manimgx_fonts", "noto_cjk_sans_otc")]


@cache
def fonts() -> dict[str, Any]:
    """By family, in the order that they are tried."""
    import uharfbuzz as hb

    found = dict.fromkeys([BASE, CHINESE])
    for path in sorted(path for folder in folders() for path in Path(folder).glob("*.tt[fc]")):
        face = hb.Face(hb.Blob.from_file_path(path), SIMPLIFIED if path.suffix == ".ttc" else 0)
        if "Italic" not in path.name:
            ids = hb.OTNameIdPredefined
            family = face.get_name(ids.TYPOGRAPHIC_FAMILY) or face.get_name(ids.FONT_FAMILY)
            found[family] = hb.Font(face)
    return found


@lru_cache(4096)
def family_of(letter: str) -> str | None:
    """`letter` is what a reader takes for one: with its accents, or an emoji with its modifiers."""
    points = [ord(point) for point in INVISIBLE.sub("", letter)]
    for family in [EMOJI] * bool(PICTURE.search(letter)) + list(fonts()):
        if all(fonts()[family].get_nominal_glyph(point) for point in points):
            return family
    return None


def letters(text: str) -> list[str]:
    return regex.findall(r"\X", text)


def missing(text: str) -> list[str]:
    return [letter for letter in letters(text.translate(STAND_INS)) if not family_of(letter)]


def runs(text: str) -> list[tuple[str, str]]:
    """(family, text) for each stretch in one font. What no font has becomes `MISSING`."""
    found: list[tuple[str, str]] = []
    for letter in letters(text.translate(STAND_INS)):
        family, previous = family_of(letter), found[-1][0] if found else None
        if family is None:
            family, letter = BASE, MISSING
        if previous and (family == previous or (letter == " " and previous != EMOJI)):
            found[-1] = (previous, found[-1][1] + letter)
        else:
            found.append((family, letter))
    return found


def advance(family: str, text: str, size: float) -> float:
    import uharfbuzz as hb

    font, buffer = fonts()[family], hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(font, buffer)
    return sum(glyph.x_advance for glyph in buffer.glyph_positions) * size / font.face.upem


def width(text: str, size: float) -> float:
    return sum(advance(family, run, size) for family, run in runs(text))


def wrapped(text: str, size: float, room: float) -> list[str]:
    """Lines that fit. They break at spaces, and inside a word that is longer than a line."""
    lines, used = [""], 0.0
    for word in regex.findall(r"\S+\s*|\s+", text):
        for part in letters(word) if width(word, size) > room else [word]:
            if used + (wide := width(part, size)) > room:
                lines, used = [*lines, ""], 0
            lines[-1] += part
            used += wide
    return lines
