"""What long work reports while it runs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spatialfair_core.training.replay import Replay

if TYPE_CHECKING:
    from spatialfair_core.guarantees.guarantee import Contender
    from spatialfair_core.store.searches import Search


@dataclass(frozen=True, eq=False)
class Progress:
    """How far a job is. `share` runs from 0 to 1.

    A run in training has a `replay`, and a table `contenders`. `search` makes the plans so far,
    which costs too much to do unwatched. Work that is not `computing` gives up its turn at the
    processor.
    """

    share: float
    stage: str
    replay: Replay | None = None
    contenders: tuple["Contender", ...] = ()
    computing: bool = True
    search: Callable[[], "Search"] | None = None


OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The default for callers that do not watch."""


class CancelledError(Exception):
    """Raised from a report of progress, to end work that has nothing to keep."""


def cancelling(on_progress: OnProgress, stop: threading.Event | None) -> OnProgress:
    def report(progress: Progress) -> None:
        on_progress(progress)
        if stop and stop.is_set():
            raise CancelledError

    return report


def part_of(on_progress: OnProgress, number: int, count: int, stage: str) -> OnProgress:
    """Report one of `count` equal parts, numbered from 0, as a share of the whole."""

    def report(part: Progress) -> None:
        on_progress(Progress((number + part.share) / count, stage, part.replay))

    return report
