import threading

import pytest

from viz_attn import InputError
from viz_attn.ui.training.job import Job, Slot


class Endless:
    """Trains until it is stopped, and then gives its outcome."""

    def __init__(self, outcome):
        self.outcome, self.stopped = outcome, threading.Event()
        self.stop = self.stopped.set

    def run(self):
        yield None
        self.stopped.wait()

    def result(self):
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome


def test_one_run_at_a_time_until_its_visitor_leaves():
    slot, here, delivered = Slot(), {"first"}, []
    first = Job("secret.csv", Endless("first"), lambda: "first" in here, delivered.append)
    second = Job("other.csv", Endless("second"), lambda: True, delivered.append)
    slot.start(first)
    with pytest.raises(InputError, match="one model at a time") as refusal:
        slot.start(second)
    assert "secret" not in str(refusal.value)
    here.clear()
    slot.start(second)
    second.training.stop()
    assert second.done.wait(60)
    assert delivered == ["first", "second"]


@pytest.mark.parametrize(
    ("error", "message"), [(InputError("Diverged."), "Diverged."), (MemoryError(), "memory")]
)
def test_a_failure_is_reported_and_frees_the_server(error, message):
    slot, job = Slot(), Job("a.csv", Endless(error), lambda: True, None)
    job.training.stop()
    slot.start(job)
    assert job.done.wait(60)
    assert message in job.problem
    assert slot.job is None
