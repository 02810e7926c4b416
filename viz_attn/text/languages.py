"""Whether a text is in the language of a bundled classifier."""

from collections.abc import Sequence

import regex

UNIT = regex.compile(r"\p{Latin}+|\p{L}")  # a Latin word says about as much as one character of Han
SCRIPTS = {"Chinese": regex.compile(r"\p{Han}"), "English": regex.compile(r"\p{Latin}")}
# The commonest words of English's neighbours. Names and titles have put many in its vocabulary.
BORROWED = regex.compile(
    r"""(?:[cdjlnms]|qu)['’]\p{L}{2,}
    | le|la|les|un|une|des|du|de|ce|cette|je|il|elle|est|et|pas|très|tres|bien|mais|avec|pour|tout
    | el|los|las|una|es|esta|este|muy|que|y|en|con|por|para|pero|mi|lo|se|bueno|mala|malo
    | der|die|das|ein|eine|ist|und|nicht|ich|sehr|mit|zu|sie|wir|auf|gut
    | è|é|di|che|non|molto|um|uma|não|eu|da|het|een|niet|ik""",
    regex.VERBOSE,
)
FEWEST_STRANGE, STRANGE_SHARE = 2, 1 / 3  # of the words: fewer may be slips


def by_script(text: str) -> str | None:
    """The bundled language whose script most of the text is in, if there is one."""
    units = UNIT.findall(text)
    for language, script in SCRIPTS.items():
        if sum(map(bool, map(script.match, units))) * 2 >= len(units) > 0:
            return language
    return None


def is_foreign(language: str, words: Sequence[str], whole: Sequence[bool]) -> bool:
    """`whole` says which words a model of that language has in its vocabulary, in one piece.

    Latin letters are not English if many words are strange, and their spelling is another
    language's too. Either sign alone is often wrong about a short text.
    """
    text = " ".join(words)
    if not UNIT.search(text):
        return False
    if (script := by_script(text)) != language or script == "Chinese":
        return script != language
    strange = [
        bool(BORROWED.fullmatch(word.lower())) or (word.isalpha() and not known)
        for place, (word, known) in enumerate(zip(words, whole, strict=True))
        if UNIT.match(word) and not (place and word.istitle())  # which may be a name
    ]
    if sum(strange) < max(FEWEST_STRANGE, STRANGE_SHARE * len(strange)):
        return False
    import chardet  # slow to load

    return chardet.detect(text.lower().encode())["language"] != "en"
