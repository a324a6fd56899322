"""A finished run, reported as if it were training."""

import threading
from dataclasses import replace

from spatialfair_core.jobs.progress import OnProgress, Progress
from spatialfair_core.store.run import Run

_REPLAY_SECONDS = 4


def play_back(run: Run, on_progress: OnProgress, stop: threading.Event) -> None:
    """Report a finished run as it went."""
    replay = run.replay
    for count, moment in enumerate(replay.history, 1):
        so_far = replace(
            replay,
            snapshots=replay.snapshots[:count],
            base=min(replay.base, count - 1),
            kept=min(replay.kept, count - 1),
        )
        on_progress(Progress(moment.progress, "Replaying a finished run", so_far, computing=False))
        if stop.wait(_REPLAY_SECONDS / len(replay.history)):
            return
