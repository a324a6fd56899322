"""Hidden folders in which files are written before they move into place.

A writer holds a lock beside its staging folder. The system frees that lock when the process ends,
which is how a leftover is told from a folder that is in use.
"""

import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

_PREFIX = ".staging-"
_JOURNAL = ".moving"
_RETRY_SECONDS = (0.01, 0.03, 0.1, 0.3, 1.0)
_UNCLAIMED_SECONDS = 60


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """A new one in `folder`. It is removed at the end of the block."""
    from filelock import FileLock  # slow to import, and most audits write nothing

    _make_folder(folder)
    clear_leftovers(folder)
    stage = folder / f"{_PREFIX}{secrets.token_hex(8)}"
    try:
        with FileLock(_lock_of(stage)):
            try:
                stage.mkdir()
                yield stage
            finally:
                _discard(stage)
    finally:
        with suppress(OSError):
            _lock_of(stage).unlink()


def move_into_place(stage: Path, last: str | None) -> None:
    """Move a staging folder's files up. The one named `last` is removed first and arrives last."""
    folder, files = stage.parent, sorted(stage.iterdir(), key=lambda path: path.name == last)
    if not files:
        return
    for path in files:
        with path.open("rb+") as written:
            os.fsync(written.fileno())
    *others, final = files
    if others:
        journal = {path.name: path.stat().st_mtime_ns for path in files}
        (stage / _JOURNAL).write_text(json.dumps(journal), "ascii")
        if last:
            _retrying(partial((folder / last).unlink, missing_ok=True))
            _sync(folder)
        for path in others:
            _retrying(partial(path.replace, folder / path.name))
        _sync(folder)
    _retrying(partial(final.replace, folder / final.name))
    _sync(folder)


def clear_leftovers(folder: Path, outputs: Collection[str] = ()) -> None:
    """Remove what writers that have died left in `folder`, half-moved sets of files included.

    A staging folder with no lock may be another program's, so it goes only if it holds nothing but
    files with the names in `outputs`.
    """
    for stage in {path.with_suffix("") for path in folder.glob(f"{_PREFIX}*")}:
        with suppress(OSError):  # it is in use, is another user's, or has just gone
            if _lock_of(stage).exists():
                _clear_if_abandoned(stage)
            elif outputs and all(path.name in outputs for path in stage.iterdir()):
                shutil.rmtree(stage)


def _clear_if_abandoned(stage: Path) -> None:
    from filelock import FileLock

    lock = _lock_of(stage)
    # A writer makes its lock file, then takes it, and only then makes its folder.
    if stage.exists() or time.time() - lock.stat().st_mtime > _UNCLAIMED_SECONDS:
        with FileLock(lock, blocking=False):
            _discard(stage)
        lock.unlink(missing_ok=True)


def _discard(stage: Path) -> None:
    """If only some of its files were moved, those are taken back: half a set is of no use."""
    with suppress(OSError, ValueError):  # without a whole journal, nothing was moved
        journal = json.loads((stage / _JOURNAL).read_bytes())
        moved = [path for path in stage.parent.iterdir() if path.name in journal]
        if any((stage / name).exists() for name in journal):
            for path in moved:
                is_ours = path.stat().st_mtime_ns == journal[path.name]
                if is_ours and not (stage / path.name).exists():
                    path.unlink()
        (stage / _JOURNAL).unlink()
    shutil.rmtree(stage, ignore_errors=True)


def _lock_of(stage: Path) -> Path:
    return stage.with_suffix(".lock")


def _retrying(change: Callable[[], object]) -> None:
    """Windows refuses to replace or remove a file while a reader or a virus scanner has it open."""
    for pause in _RETRY_SECONDS:
        try:
            change()
        except PermissionError:
            time.sleep(pause)
        else:
            return
    change()


def _make_folder(folder: Path) -> None:
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for each in new:
        _sync(each.parent)


def _sync(folder: Path) -> None:
    """A new name outlasts a power cut only once its folder is on disk."""
    with suppress(OSError):  # Windows, and some network drives, cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
