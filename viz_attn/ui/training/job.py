"""A visitor's training runs. A server has one going at a time."""

import threading
from dataclasses import dataclass, field
from functools import partial

from viz_attn.errors import InputError
from viz_attn.training.report import Report, duration
from viz_attn.training.run import Training
from viz_attn.ui.classifiers import Own
from viz_attn.ui.jobs import Job
from viz_attn.ui.link import Thing
from viz_attn.ui.view import View

HANDOVER = 20  # seconds to wait for an abandoned run to stop


class TrainingJob(Job):
    """Its model joins `models`, under a key and a title that no other run has or will have."""

    def __init__(self, table: str, number: int, training: Training, models: dict[str, Own]) -> None:
        super().__init__("Training", partial(self.learn, training, models), "Reading the words…")
        self.table, self.suffix = table, f"-{number}" * (number > 1)
        self.key = f"trained{self.suffix}"
        self.title = f"Run {number}, trained on {table}" if number > 1 else f"Trained on {table}"
        self.latest: Report | None = None

    def learn(self, training: Training, models: dict[str, Own], _: Job) -> None:
        for report in training.run():
            self.latest, self.share = report, report.epoch / report.epochs
            left = f" · up to {duration(report.seconds_left)} left" if report.seconds_left else ""
            self.status = f"Epoch {report.epoch:.1f} of at most {report.epochs}{left}"
            if self.stopping:
                training.stop()  # which ends it with the best model so far
        models[self.key] = Own(self.title, training.result)


@dataclass(eq=False)
class TrainingView(View):
    epochs: int = 0  # to suit the table
    cell: str = "gru"
    units: int = 64
    pooling: str = "context"
    pretrained: bool = True
    seed: int = 0
    trained: Thing | None = None  # a model that a link shared
    begun: int = 0  # runs
    chosen: str = ""  # in the Model menu, when the latest began
    job: TrainingJob | None = None  # the run that is going, or that failed
    kept: list[TrainingJob] = field(default_factory=list)  # those with a model, the latest first

    @property
    def busy(self) -> bool:
        return bool(self.job and self.job.is_alive())


class Slot:
    job: TrainingJob | None = None
    lock = threading.Lock()

    def start(self, job: TrainingJob) -> None:
        """Refuses while another visitor trains. One who has left makes way."""
        if (other := self.job) and not other.attended():
            other.stop()
            other.join(HANDOVER)
        with self.lock:
            if (other := self.job) and other.is_alive():
                left = other.latest and other.latest.seconds_left
                wait = f"about {duration(left)} at most" if left else "a little while"
                raise InputError(
                    f"This server trains one model at a time, and is busy. Try again in {wait}."
                )
            job.start()
            self.job = job


SLOT = Slot()
