"""A record of the safety tests that each set of held-out data has been through."""

from dataclasses import dataclass
from pathlib import Path

from spatialfair_core.locations import workspace_root
from spatialfair_core.runs.storage import fingerprint, read_document, write_document


@dataclass(frozen=True)
class Attempt:
    delta: float


@dataclass(frozen=True)
class Attempts:
    """One small file for each test. It holds fingerprints, and none of the data."""

    folder: Path

    @classmethod
    def kept_in(cls, workspace: Path | None = None) -> "Attempts":
        return cls((workspace or workspace_root()) / "attempts")

    def record(self, data: str, attempt: str, delta: float) -> list[float]:
        """The δ of every different attempt on `data`, with this one's last."""
        path = self.folder / data / f"{fingerprint(attempt, delta)}.json"
        write_document(path, Attempt(delta))
        others = (each for each in path.parent.glob("*.json") if each != path)
        return [*(read_document(each, Attempt).delta for each in others), delta]
