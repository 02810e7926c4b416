"""A training run: steps, checks on held-out rows, and the best model of them all."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.results.explanation import Explanation
from viz_attn.text.learned import LearnedTexts
from viz_attn.text.wording import counted
from viz_attn.training.options import Options
from viz_attn.training.report import Check, Ending, Report, duration, score
from viz_attn.training.rows import held_out, usable_rows

USUAL_STEPS = 1_500  # the default epochs add up to about this many
LONGEST_GAP = 300  # steps between checks
LEAST_PATIENCE = 150  # steps
PROGRESS = 0.998  # a loss must fall below this share of the lowest to count as better


@dataclass(frozen=True, eq=False)
class Trained(Classifier):
    """A classifier that knows how its training went. The report is not saved with it."""

    report: Report = field(kw_only=True)


def train(
    texts: Iterable[str], labels: Iterable[Any] | None, *, verbose: bool = True, **options: Any
) -> Trained:
    """A classifier for these texts. A label is a name, a number, or a list of several.

    `options` are the fields of `Options` and of `Architecture`. Unless `verbose` is off, a
    progress bar and the score go to standard error.
    """
    training = Training(texts, labels, **options)
    for _ in with_bar(training.run()) if verbose else training.run():
        pass
    if verbose:
        print(*training.report.notes, training.report.summary, sep="\n", file=sys.stderr)
    return training.result


class Training:
    """Making one checks the input, quickly. `run` does the work, and any thread may `stop` it."""

    result: Trained  # the best model, once `run` has ended

    def __init__(
        self, texts: Iterable[str], labels: Iterable[Any] | None, /, **options: Any
    ) -> None:
        self.options = Options.of(options)
        self.rows = usable_rows(texts, labels, self.options.drop_rare)
        self.random = np.random.default_rng(self.options.seed)
        held = held_out(self.rows, self.options.validation, self.random)
        self.training, self.validation = np.flatnonzero(~held), np.flatnonzero(held)
        self.batch_size = self.options.batch_size or min(max(len(self.training) // 150, 16), 64)
        self.epoch_steps = -(-len(self.training) // self.batch_size)
        self.epochs = self.options.epochs or min(max(USUAL_STEPS // self.epoch_steps, 4), 30)
        self.stopping = False

    def stop(self) -> None:
        self.stopping = True

    def run(self) -> Iterator[Report]:
        """Train, and report after every step. The last report has an `ending`."""
        from viz_attn.training.trainer import Trainer  # imports TensorFlow

        began = time.monotonic()
        self.trainer = Trainer(self.rows, self.training, self.options, self.random)
        self.example = self.choose_example()
        self.report = self.first_report()
        self.check([])
        yield self.report

        steps, due, recent = self.epochs * self.epoch_steps, 0, []
        gap = min(max(self.epoch_steps // 2, 10), LONGEST_GAP)
        batches = (b for _ in range(self.epochs) for b in self.trainer.batches(self.batch_size))
        for step, batch in enumerate(batches, 1):
            recent.append((batch, self.trainer.step(batch)))
            now, stopping = time.monotonic(), self.stopping
            if step == 1:  # it traced the graph, and says nothing of the pace
                paced, due = now, min(gap, 5)
            left = (now - paced) / (step - 1) * (steps - step) if step > 5 else None
            self.update(epoch=step / self.epoch_steps, seconds=now - began, seconds_left=left)
            if step in (due, steps) or stopping:
                self.check(recent)
                due, recent = step + min(gap, 2 * step), []  # often at first, when most changes
                if step == steps or stopping or self.stalled():
                    early: Ending = "stopped" if stopping else "no longer improving"
                    yield self.finish("finished" if step == steps else early)
                    return
            yield self.report

    def update(self, **changes: Any) -> None:
        self.report = replace(self.report, **changes)

    def check(self, recent: list[tuple[IntArray, FloatArray]]) -> None:
        """Score the model, and keep its weights if it is the best. `recent` is rows and logits."""
        trainer = self.trainer
        trainer.publish()
        logits = trainer.logits(self.validation)
        if not np.isfinite(logits).all():
            raise InputError("Training diverged. Lower learning_rate.")
        on_training = []
        if recent:
            rows, before = map(np.concatenate, zip(*recent, strict=True))
            right = score(trainer.truth(rows), trainer.answers(before))
            on_training = [right.accuracy, trainer.loss(rows, before)]
        held = score(trainer.truth(self.validation), trainer.answers(logits))
        check = Check(self.report.epoch, held, trainer.loss(self.validation, logits), *on_training)
        self.update(checks=(*self.report.checks, check), example=self.explain_example())
        if self.report.best is check:
            self.kept = trainer.model.network.get_weights()

    def stalled(self) -> bool:
        """Whether an epoch, and a fair number of steps, have passed with no real progress."""
        patience = max(1, LEAST_PATIENCE / self.epoch_steps)
        earlier = [c.loss for c in self.report.checks if c.epoch <= self.report.epoch - patience]
        better = not earlier or self.report.best.loss < PROGRESS * min(earlier)
        return self.options.stop_early and not better

    def finish(self, ending: Ending) -> Report:
        best = self.trainer.classifier
        self.trainer.model.network.set_weights(self.kept)
        self.update(ending=ending, seconds_left=0.0, example=self.explain_example())
        parts = {part.name: getattr(best, part.name) for part in fields(best)}
        parts["learned"] = LearnedTexts.of(self.rows.texts[row] for row in self.training)
        self.result = Trained(**parts, report=self.report)
        del self.trainer, self.kept  # several times the model's own memory
        return self.report

    def choose_example(self) -> int:
        """A held-out row that is easy to take in, and if possible not of the largest class."""
        lengths, sizes = self.trainer.lengths[self.validation], self.rows.targets.sum(0)
        common = self.trainer.truth(self.validation)[:, sizes.argmax()]
        return self.validation[np.argmin(abs(lengths - 16) + 12 * common + 9_999 * (lengths == 0))]

    def explain_example(self) -> Explanation:
        return self.trainer.classifier.explain(self.rows.texts[self.example])

    def first_report(self) -> Report:
        trainer, notes = self.trainer, list(self.rows.notes)
        if trainer.cut_rows:
            side = "first" if self.options.truncating == "post" else "last"
            notes.append(
                f"Of {counted(trainer.cut_rows, 'long text')}, the model reads only the {side} "
                f"{trainer.model.most_tokens:,} tokens."
            )
        labels = self.rows.targets.tolil().rows  # each row's class numbers
        [(commonest, _)] = Counter(map(tuple, labels[self.training])).most_common(1)
        always = np.isin(np.arange(len(self.rows.class_names)), commonest)

        def named(classes: Iterable[int]) -> str:
            return ", ".join(self.rows.class_names[i] for i in classes) or "no label"

        return Report(
            training_rows=len(self.training),
            validation_rows=len(self.validation),
            majority=named(commonest),
            baseline=score(trainer.truth(self.validation), always[None]),
            notes=tuple(notes),
            epochs=self.epochs,
            example_label=named(labels[self.example]),
        )


def with_bar(reports: Iterable[Report]) -> Iterator[Report]:
    """The same reports, shown on standard error."""
    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    least = 0 if sys.stderr.isatty() else 0.1  # of the run between updates: a log keeps each one
    with tqdm(
        desc="Reading the words", total=1, bar_format=shape, mininterval=0.5, miniters=least
    ) as bar:
        for report in reports:
            status = f"held out {report.best.score.accuracy:.1%}"
            if report.seconds_left:
                status += f", at most {duration(report.seconds_left)} left"
            bar.set_description_str(f"Epoch {report.epoch:.1f} of {report.epochs}", refresh=False)
            bar.set_postfix_str(report.ending or status, refresh=False)
            bar.update(report.epoch / report.epochs - bar.n)
            yield report
