"""What a run in training leaves on disk, so that it can go on after its process has died."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from spatialfair_core.errors import InputError
from spatialfair_core.runs.run import StoredPartitionings
from spatialfair_core.runs.storage import (
    STAGING_PREFIX,
    cannot_write,
    encode_document,
    fingerprint,
    read_document,
)
from spatialfair_core.scenes.scene import Scene, SceneSource
from spatialfair_core.training.settings import Settings

PENDING, CHECKPOINT = "pending.json", "checkpoint.safetensors"
_LOCK = ".lock"


@dataclass(frozen=True)
class Pending:
    """The content of pending.json. `labels` is a fingerprint, to notice files that have changed."""

    scene: SceneSource
    labels: str
    settings: Settings
    partitionings: StoredPartitionings


def scene_fingerprint(scene: Scene) -> str:
    return fingerprint(scene.labels.classes, scene.preview)


def is_same_run(folder: Path, pending: Pending) -> bool:
    try:
        return encode_document(read_document(folder / PENDING, Pending)) == encode_document(pending)
    except InputError:
        return False


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a run's folder. The system lets go of the lock if this process dies."""
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another run is training in {folder}. Choose another folder.") from error
    except OSError as error:
        raise cannot_write(folder, error) from error
    try:
        for leftover in folder.glob(f"{STAGING_PREFIX}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield
    finally:
        lock.release()
        (folder / _LOCK).unlink(missing_ok=True)


def is_interrupted(folder: Path) -> bool:
    """Whether a run was begun here, and nothing is training it now."""
    if not (folder / PENDING).exists():
        return False
    try:
        with FileLock(folder / _LOCK, blocking=False):
            return True
    except Timeout:
        return False
