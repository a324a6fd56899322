"""A record of the safety tests that each set of held-out data has been through."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from filelock import FileLock

from spatialfair_core.guarantees.retries import Cost
from spatialfair_core.io.output_files import cannot_write
from spatialfair_core.locations import workspace_root
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.keys import fingerprint


@dataclass(frozen=True)
class Attempt:
    """One recorded test. Those with the `number` 0 were made before tests were numbered."""

    delta: float
    number: int


ATTEMPT_JSON = Document(Attempt, [schemas.Attempt, schemas.Attempt2])


@dataclass(frozen=True)
class PlannedTest:
    """Fingerprints of a test's `data`, and of all that makes the `attempt` a new one."""

    data: str
    attempt: str
    delta: float
    on_sample: bool

    @classmethod
    def of(cls, data: str, attempt: str, delta: float, on_sample: bool) -> "PlannedTest":
        """A sample is for lessons, so one day's class does not pay for another's tests."""
        return cls(
            fingerprint(data, date.today()) if on_sample else data, attempt, delta, on_sample
        )


@dataclass(frozen=True)
class Attempts:
    """One small file for each test. It holds fingerprints, and none of the data."""

    folder: Path

    @classmethod
    def kept_in(cls, workspace: Path | None = None) -> "Attempts":
        return cls((workspace or workspace_root()) / "attempts")

    def quote(self, test: PlannedTest) -> Cost:
        """What the test would cost. Nothing is recorded."""
        paths = (self.folder / test.data).glob("*.json")
        made = {path.stem: ATTEMPT_JSON.read(path) for path in paths}
        repeat = test.attempt in made
        number = made[test.attempt].number if repeat else len(made) + 1
        return Cost(number, test.delta, repeat, test.on_sample)

    def spend(self, test: PlannedTest) -> Cost:
        """Record the test, unless it is a repeat."""
        path = self.folder / test.data / f"{test.attempt}.json"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(".lock")):  # two tests at once must not get one number
                cost = self.quote(test)
                if not cost.repeat:
                    ATTEMPT_JSON.write(path, Attempt(test.delta, cost.number))
        except OSError as error:
            raise cannot_write(path.parent, error) from error
        return cost
