"""From the bytes of a table or a list of texts to its text."""

import json
import re

from viz_attn.errors import InputError

WINDOWS = [f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))]
LEGACY = [*WINDOWS, "gb18030", "big5", "euc-jp"]  # what a file that is not Unicode may be in
NO_TABLE = "{} is not a table. Give a CSV, TSV, Excel, Parquet or JSON file, gzipped or not."


class WrongEncoding(InputError):
    """Naming another encoding might let the file be read."""


def decoded(name: str, data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess."""
    given, encoding = encoding, encoding or json.detect_encoding(data)
    try:
        if binary(data[:16_384].decode(encoding, "replace")):
            raise InputError(NO_TABLE.format(name))
        return data.decode(encoding), []
    except UnicodeDecodeError as error:
        if not given and encoding == "utf-8" and (guess := legacy_encoding(data, error.start)):
            note = f"It was read as {guess}. If letters look wrong, name its encoding."
            return decoded(name, data, guess)[0], [note]
        before = re.split(r"\r\n?|\n", error.object[: error.start].decode(encoding, "replace"))
        raise WrongEncoding(
            f"Line {len(before):,} of {name} is not {encoding.removesuffix('-sig')} text, after "
            f"“{before[-1][-30:]}”. Type that place again, or name the file's encoding."
        ) from error
    except (LookupError, UnicodeError) as error:
        raise WrongEncoding(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error


def legacy_encoding(data: bytes, first_bad: int) -> str | None:
    """None for UTF-8 with a few bad bytes: any other encoding would garble the rest."""
    import chardet

    line = max(data.rfind(end, 0, first_bad) for end in b"\r\n") + 1
    sample = data[line : line + 1_000_000]  # chardet reads only the start of what it is given
    odd = re.sub(r"[\0-\x7f]+", "", sample.decode(errors="replace"))
    if data[:line].isascii() and odd.count("\ufffd") > len(odd) / 2:  # some are UTF-8 by chance
        return chardet.detect(sample, include_encodings=LEGACY)["encoding"]
    return None


def binary(text: str) -> bool:
    controls = len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:4096]))
    return text.startswith("%PDF-") or controls > 2 + len(text[:4096]) / 50
