"""What a job's body returns."""

from collections.abc import Callable
from dataclasses import dataclass

from app.jobs.batch import Batch
from app.jobs.saving import Saving
from app.jobs.transitions import Completion


@dataclass(frozen=True)
class Outcome(Completion):
    """A finished body's results, not yet visible to anyone."""

    # Runs after `publish`, in the same transaction. The jobs that it adds or requeues become this
    # job's children, and so do any that it returns, such as those that it found already done.
    children: Callable[[Batch], object] | None = None
    # In place of `publish` and `children`, for a job that only saves files. A batch's savings are
    # recorded together, which is much quicker.
    saving: Saving | None = None
