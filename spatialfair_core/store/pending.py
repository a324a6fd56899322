"""What a long job leaves on disk, so that it can go on after its process has ended."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout

from spatialfair_core.choices import MethodName
from spatialfair_core.data.labels import shareable
from spatialfair_core.data.scene import Scene, SceneSource
from spatialfair_core.districts.gerrymander import Rules
from spatialfair_core.errors import InputError
from spatialfair_core.io.input_files import (
    ChangedInputError,
    Digests,
    InputFiles,
    changed_files,
)
from spatialfair_core.io.output_files import cannot_write, check_free
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.run import PARTITIONINGS_JSON, PENDING, StoredPartitionings
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.settings import Settings

CHECKPOINT = "checkpoint.safetensors"
STEPS = ".recommendation-steps"  # the runs that one is worked out from
_LOCK = ".lock"
_LOCK_SECONDS = 0.5  # `is_interrupted` holds the lock for a moment

JobKind = Literal["run", "comparison", "recommendation"]


@dataclass(frozen=True)
class ComparisonRequest:
    """The runs of a comparison: one for each seed, α and method."""

    methods: tuple[MethodName, ...]
    seeds: tuple[int, ...]
    alphas: tuple[float, ...]


@dataclass(frozen=True)
class RecommendationRequest:
    """How many plans to recommend, and of what kind."""

    count: int
    rules: Rules


@dataclass(frozen=True)
class Pending:
    """The content of pending.json: a job that has begun and not finished.

    `labels` is a fingerprint of the scene as it was read, and `files` are those of its files.
    """

    scene: SceneSource
    labels: str
    settings: Settings
    partitionings: StoredPartitionings
    files: Digests = ()
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    comparison: ComparisonRequest | None = None
    recommendation: RecommendationRequest | None = None

    @classmethod
    def of(cls, folder: Path, scene: Scene, inputs: InputFiles, config: RunConfig) -> Self:
        here = folder.resolve()
        # Three levels up is the root of a workspace, which holds both its runs and its uploads.
        source = scene.source.relative_to(here, here.parent.parent.parent)
        read = fingerprint(scene.labels.raster(), scene.preview)
        return cls(source, read, config.settings, StoredPartitionings.of(config), inputs.digests)

    @property
    def kind(self) -> JobKind:
        if self.comparison:
            return "comparison"
        return "recommendation" if self.recommendation else "run"

    def asks_the_same(self, other: "Pending") -> bool:
        """Whether they are one job: on the files at the same paths, or on copies of them."""
        places = [(each.scene.images, each.scene.labels) for each in (self, other)]
        same_files = places[0] == places[1] or self.files == other.files
        # Release 0.1.0 stored no `files`, and its default split was "random".
        defaults = self.settings.split == "random" and other.settings.split == Settings().split
        if defaults and not self.files:
            other = replace(other, settings=replace(other.settings, split="random"))
        return same_files and self._request() == other._request()

    def changes_in(self, later: "Pending") -> list[str]:
        """The names of the inputs that differ in the same job, asked for again."""
        if self.files and (names := changed_files(self.files, later.files)):
            return names
        return [] if self.labels == later.labels else [f"the files of {self.scene.name}"]

    def _request(self) -> tuple[object, ...]:
        reading = {
            name: list(value) if isinstance(value, tuple | range) else value
            for name, value in shareable(self.scene.options).items()
        }
        borders = PARTITIONINGS_JSON.encode(self.partitionings)
        return reading, self.settings, borders, self.comparison, self.recommendation


PENDING_JSON = Document(Pending, [schemas.Pending, schemas.Pending2])


def source_files(source: SceneSource, folder: Path) -> InputFiles:
    """Relative paths are taken from `folder`."""
    images, labels, options = source.located(folder)
    return InputFiles.of(images, labels, options.get("legend"))


def inputs_of(scene: Scene) -> InputFiles:
    return source_files(scene.source, Path())


def read_pending(folder: Path) -> Pending:
    return PENDING_JSON.read(folder / PENDING)


def to_resume(folder: Path, asked: Pending, overwrite: bool) -> Pending | None:
    """The interrupted job in `folder`, if it is the one asked for and its input is unchanged.

    Any other that is there is refused, unless it is to be overwritten.
    """
    check_free([folder / PENDING], [], overwrite=True)  # that the folder can be entered
    if not (folder / PENDING).exists():
        return None
    try:
        earlier = read_pending(folder)
    except InputError:
        if overwrite:
            return None
        raise
    same = earlier.asks_the_same(asked)
    if same and not earlier.changes_in(asked):
        return earlier
    if overwrite:
        return None
    if same and not earlier.files:
        raise InputError(
            f"Release 0.1.0 began the run in {folder}. Its files have changed, or were read "
            "differently then. Try `spatialfair resume`, or start anew with --overwrite.",
            "Release 0.1.0 began this run, and its files are not read the same now. Start anew.",
        )
    if same:
        raise ChangedInputError.of(earlier.changes_in(asked), "start anew with --overwrite")
    raise InputError(
        f"{folder} holds another {earlier.kind} that has not finished. Finish it with `spatialfair "
        "resume`, choose another folder, or replace it with --overwrite."
    )


def abandon(folder: Path) -> None:
    """Remove what is kept only for resuming. Results stay."""
    for name in (PENDING, CHECKPOINT):
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / STEPS, ignore_errors=True)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a job's folder. The system lets go of the lock if this process dies."""
    lock = FileLock(folder / _LOCK, timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another run is training in {folder}. Choose another folder.") from error
    except OSError as error:
        raise cannot_write(folder, error) from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):  # on Windows, whoever is looking has it open
            (folder / _LOCK).unlink()


def is_interrupted(folder: Path) -> bool:
    """Whether a job was begun here, and nothing is working on it now."""
    if not (folder / PENDING).exists():
        return False
    try:
        with FileLock(folder / _LOCK, blocking=False):
            return True
    except Timeout:
        return False
