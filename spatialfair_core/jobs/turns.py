"""Sharing the processor between jobs: first come, first served, in turns."""

import threading


class Turns:
    """The first `slots` in line may compute."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._line: list[object] = []
        self._changed = threading.Condition()

    def place(self, job: object) -> int:
        """1 for the next to start, and 0 for a job that is not waiting."""
        with self._changed:
            return max(0, self._line.index(job) + 1 - self._slots) if job in self._line else 0

    @property
    def contested(self) -> bool:
        return len(self._line) > self._slots

    def join(self, job: object) -> None:
        with self._changed:
            if job not in self._line:
                self._line.append(job)

    def wait(self, job: object, stop: threading.Event) -> None:
        """Join the line, and return when it is this job's turn or it is stopped."""
        self.join(job)
        with self._changed:
            self._changed.wait_for(lambda: stop.is_set() or not self.place(job))

    def leave(self, job: object) -> None:
        with self._changed:
            if job in self._line:
                self._line.remove(job)
            self._changed.notify_all()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
