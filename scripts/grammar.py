"""Random sentences from a grammar in a TOML file, whose first lines explain its form."""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from scripts.corpora import CLASS_NAMES


class Grammar:
    def __init__(self, path: Path, words: Mapping[str, Sequence[str]] | None = None) -> None:
        """`words` are further rules, each a list of choices for either class."""
        self.choices = {rule: [offered, offered] for rule, offered in (words or {}).items()}
        for rule, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
            offers = (f"{table.get('any', '')}|{table.get(name, '')}" for name in CLASS_NAMES)
            self.choices[rule] = [re.findall(r"[^|\s](?:[^|\n]*[^|\s])?", o) for o in offers]

    def expand(self, rule: str, label: int, rng: random.Random) -> str:
        """One random text that the rule allows."""
        chosen = rng.choice(self.choices[rule][label])
        return re.sub(
            r"\{(~?)(\w+)\}", lambda m: self.expand(m[2], label ^ bool(m[1]), rng), chosen
        )
