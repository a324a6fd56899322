"""What long work reports while it runs."""

from collections.abc import Callable
from dataclasses import dataclass

from spatialfair_core.training.replay import Replay


@dataclass(frozen=True, eq=False)
class Progress:
    """`share` runs from 0 to 1. `replay` is the run in training, up to its newest checkpoint."""

    share: float
    stage: str
    replay: Replay | None = None


OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The default for callers that do not watch."""
