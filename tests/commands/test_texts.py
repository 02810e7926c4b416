from argparse import ArgumentParser

import pytest

from viz_attn.commands import texts


@pytest.mark.parametrize("pattern", ["{text}@{label}", "__label__{label} {text}"])
def test_a_file_of_tagged_lines_gives_its_texts_alone(tmp_path, pattern):
    rows = [(i + 1, f"This is text {i}.") for i in range(2_000)]
    lines = (pattern.format(text=text, label="ab"[number > 1_000]) for number, text in rows)
    (tmp_path / "sorted.txt").write_text("\n".join(lines))
    texts.add_arguments(parser := ArgumentParser())
    assert list(texts.read(parser.parse_args(["--file", str(tmp_path / "sorted.txt")]), "")) == [
        rows
    ]
