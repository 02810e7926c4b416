"""A training run in a thread of its own, so that it outlives the page. A server has one at most."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from viz_attn.errors import InputError
from viz_attn.training.report import Report, duration
from viz_attn.training.run import Trained, Training

HANDOVER = 20  # seconds to wait for an abandoned run to stop


@dataclass(eq=False)
class Job:
    name: str
    training: Training
    attended: Callable[[], bool]  # whether its visitor is still connected
    deliver: Callable[[Trained], None]
    report: Report | None = None
    model: Trained | None = None
    problem: str | None = None
    done: threading.Event = field(default_factory=threading.Event)

    def work(self) -> None:
        try:
            for report in self.training.run():
                self.report = report
            self.model = self.training.result()
            self.deliver(self.model)
        except InputError as error:
            self.problem = str(error)
        except Exception:  # no page is waiting for this thread, so nothing else would report it
            logging.getLogger(__name__).exception("Training failed.")
            self.problem = "Training failed, perhaps for lack of memory. The server's log says why."


class Slot:
    def __init__(self) -> None:
        self.job: Job | None = None
        self.lock = threading.Lock()

    def start(self, job: Job) -> None:
        """Refuses while another visitor trains. One who has left makes way."""
        if (other := self.job) and not other.attended():
            other.training.stop()
            other.done.wait(HANDOVER)
        with self.lock:
            if other := self.job:
                left = other.report and other.report.seconds_left
                wait = f"about {duration(left)} at most" if left else "a little while"
                raise InputError(
                    f"This server trains one model at a time, and is busy. Try again in {wait}."
                )
            self.job = job
        threading.Thread(target=self.run, args=[job], daemon=True).start()

    def run(self, job: Job) -> None:
        try:
            job.work()
        finally:
            self.job = None
            job.done.set()


SLOT = Slot()
