"""Long work in background threads, which outlive the page that started them."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

from spatialfair_core.errors import InputError
from spatialfair_core.runs.progress import OnProgress, Progress

State = Literal["running", "paused", "stopping", "done", "failed"]
Work = Callable[[OnProgress, threading.Event], object]


class Job:
    """Runs `work(on_progress, stop)`. Pausing holds it at its next report."""

    def __init__(self, kind: str, work: Work, about: str = "") -> None:
        self.kind, self.about = kind, about
        self.progress = Progress(0, "Starting")
        self.error: str | None = None
        self._stop, self._unpaused = threading.Event(), threading.Event()
        self._unpaused.set()
        self._worked, self._last_report = 0.0, time.monotonic()
        self._thread = threading.Thread(target=self._run, args=(work,), name=f"job-{kind}")

    def start(self) -> None:
        self._thread.start()

    @property
    def state(self) -> State:
        if not self._thread.is_alive():
            return "failed" if self.error else "done"
        if self._stop.is_set():
            return "stopping"
        return "running" if self._unpaused.is_set() else "paused"

    @property
    def active(self) -> bool:
        return self.state not in ("done", "failed")

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, pauses aside. None until there is a pace."""
        share = self.progress.share
        return self._worked * (1 - share) / share if share > 0.05 else None

    def pause(self) -> None:
        if not self._stop.is_set():
            self._unpaused.clear()

    def resume(self) -> None:
        self._unpaused.set()

    def stop(self) -> None:
        self._stop.set()
        self.resume()

    def wait(self) -> None:
        self._thread.join()

    def _report(self, progress: Progress) -> None:
        self._worked += time.monotonic() - self._last_report
        self._unpaused.wait()
        self.progress, self._last_report = progress, time.monotonic()

    def _run(self, work: Work) -> None:
        try:
            work(self._report, self._stop)
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = f"{type(error).__name__}: {error}"


class Jobs:
    """The newest job of each owner. An owner runs one at a time."""

    def __init__(self) -> None:
        self._newest: dict[object, Job] = {}
        self._lock = threading.Lock()

    def of(self, owner: object) -> Job | None:
        return self._newest.get(owner)

    def start(self, owner: object, job: Job) -> Job:
        with self._lock:
            if (running := self.of(owner)) and running.active:
                raise InputError("Other work is still running. Wait for it, or stop it first.")
            job.start()
            self._newest[owner] = job
            return job

    def stop_all(self) -> None:
        """Stop and wait: a process that exits while a thread is inside torch aborts."""
        jobs = list(self._newest.values())
        for job in jobs:
            job.stop()
        for job in jobs:
            job.wait()
