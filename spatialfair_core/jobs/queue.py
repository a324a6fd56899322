"""Long work in background threads, which outlive the page that started them."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from spatialfair_core.errors import InputError
from spatialfair_core.io.output_files import describe_os_error
from spatialfair_core.jobs.progress import CancelledError, OnProgress, Progress, cancelling
from spatialfair_core.jobs.turns import Turns
from spatialfair_core.store import in_use

State = Literal["queued", "running", "paused", "stopping", "done", "failed"]
Work = Callable[[OnProgress, threading.Event], object]

TURN_SECONDS = 30.0


class Job:
    """Work in a background thread.

    Runs `work(on_progress, stop)`. Pausing, and waiting for a turn, hold it at a report. `about` is
    for the page that shows the job. The folders that it `needs` cannot be deleted.
    """

    def __init__(
        self, kind: str, work: Work, about: str, turns: Turns, needs: Sequence[Path] = ()
    ) -> None:
        self.kind, self.about = kind, about
        self.progress = Progress(0, "Starting")
        self.error: str | None = None
        self.held = False  # a pause has taken hold
        self._turns, self._stop, self._unpaused = turns, threading.Event(), threading.Event()
        self._cancelled = threading.Event()
        self._unpaused.set()
        self._worked = self._this_turn = self._resumed = 0.0
        self._thread = threading.Thread(target=self._run, args=(work,), name=f"job-{kind}")
        in_use.hold(self, kind, needs)
        turns.join(self)
        self._thread.start()

    @property
    def state(self) -> State:
        if not self._thread.is_alive():
            return "failed" if self.error else "done"
        if self._stop.is_set():
            return "stopping"
        if not self._unpaused.is_set():
            return "paused"
        return "queued" if self.place else "running"

    @property
    def active(self) -> bool:
        return self._thread.is_alive()

    @property
    def place(self) -> int:
        return self._turns.place(self)

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, waits aside. None until there is a pace."""
        share = self.progress.share
        return self._worked * (1 - share) / share if share > 0.05 else None

    def pause(self) -> None:
        if not self._stop.is_set():
            self._unpaused.clear()

    def resume(self) -> None:
        self.held = False
        self._unpaused.set()

    def stop(self) -> None:
        self._stop.set()
        self.resume()
        self._turns.wake()

    def cancel(self) -> None:
        """End at the next report, and keep nothing more."""
        self._cancelled.set()
        self.stop()

    def wait(self) -> None:
        self._thread.join()

    def _report(self, progress: Progress) -> None:
        spent = time.monotonic() - self._resumed
        self._worked, self._this_turn = self._worked + spent, self._this_turn + spent
        turn_is_up = self._this_turn > TURN_SECONDS and self._turns.contested
        if turn_is_up or not (progress.computing and self._unpaused.is_set()):
            self._turns.leave(self)
            self._this_turn = 0
        self.held = not self._unpaused.is_set()
        self._unpaused.wait()
        self.held = False
        if progress.computing:
            self._turns.wait(self, self._stop)
        self.progress, self._resumed = progress, time.monotonic()

    def _run(self, work: Work) -> None:
        try:
            self._turns.wait(self, self._stop)
            self._resumed = time.monotonic()
            if not self._stop.is_set():
                work(cancelling(self._report, self._cancelled), self._stop)
        except CancelledError:
            pass
        except InputError as error:
            self.error = error.on_page
        except OSError as error:
            self.error = describe_os_error(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = f"{type(error).__name__}: {error}"
        finally:
            self._turns.leave(self)
            in_use.release(self)


class Jobs:
    """The newest job of each owner. An owner has one at a time, so no one can crowd the queue."""

    def __init__(self, slots: int | None = None) -> None:
        self._newest: dict[object, Job] = {}
        self._lock = threading.Lock()
        # Half of the cores are left for the pages.
        self._turns = Turns(slots or max(1, (os.cpu_count() or 1) // 2))

    def of(self, owner: object) -> Job | None:
        return self._newest.get(owner)

    def start(
        self, owner: object, kind: str, work: Work, about: str = "", needs: Sequence[Path] = ()
    ) -> Job:
        with self._lock:
            if (running := self.of(owner)) and running.active:
                raise InputError(
                    f"Other work has not ended ({running.kind}). Let it finish, or stop it."
                )
            # What finished well is on disk, and its last report would only hold memory.
            self._newest = {k: job for k, job in self._newest.items() if job.state != "done"}
            job = self._newest[owner] = Job(kind, work, about, self._turns, needs)
            return job

    def cancel_all(self) -> None:
        """End every job so that it can be resumed, and wait: an exit from inside torch aborts."""
        jobs = list(self._newest.values())
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait()


JOBS = Jobs()
# Short and shared by all visitors, so they never wait behind a visitor's own work.
TOUR_JOBS = Jobs(slots=3)
