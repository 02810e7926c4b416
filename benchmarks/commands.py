"""The command line, from start to exit, against the imports that it can't avoid."""

import tempfile
from argparse import Namespace
from pathlib import Path

from benchmarks.harness import command_ms, report, reviews


def run(options: Namespace) -> None:
    def python(*arguments: str | Path) -> float:
        return command_ms(*arguments, repeats=options.repeats)

    def command(*arguments: str | Path) -> float:
        return python("-m", "viz_attn", *arguments)

    numpy, tensorflow = python("-c", "import numpy"), python("-c", "import tensorflow")
    report("import viz_attn", python("-c", "import viz_attn"), numpy, "import numpy")
    report("--help", command("--help"), numpy, "import numpy")
    with tempfile.TemporaryDirectory() as folder:
        table, model, rows = Path(folder, "table.tsv"), Path(folder, "model.keras"), reviews(2000)
        table.write_text("text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in rows))
        lines = Path(folder, "texts.txt")
        lines.write_text("".join(f"{text}\n" for text, _ in rows))
        jobs: dict[str, list[str | Path]] = {
            "explain, one text": ["explain", rows[0][0]],
            "explain --json, 2,000 texts": ["explain", "--json", "--file", lines],
            "evaluate, 2,000 rows": ["evaluate", table],
            "train, one epoch of 2,000 rows": ["train", table, "--out", model, "--set", "epochs=1"],
        }
        for name, arguments in jobs.items():
            report(name, command(*arguments), tensorflow, "import tensorflow")
