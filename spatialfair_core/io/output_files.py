"""Writes that happen whole or not at all, and replace nothing unasked."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from spatialfair_core.errors import InputError
from spatialfair_core.io.staging import clear_leftovers, move_into_place, staging_folder


@contextmanager
def staged(folder: Path, last: str | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` if the block succeeds.

    The file named `last` marks the set as complete, so it is removed first and arrives last.
    """
    try:
        with staging_folder(folder) as stage:
            yield stage
            move_into_place(stage, last)
    except OSError as error:
        raise cannot_write(folder, error) from error


def check_free(outputs: Iterable[Path], inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuse to replace an input at all, and any other file unless told to.

    What a killed writer left in their folders is cleared first.
    """
    outputs = list(outputs)
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two results are to be saved as the same file. Give each its own name.")
    existing = []
    for folder in dict.fromkeys(path.parent for path in outputs):
        names = [path.name for path in outputs if path.parent == folder]
        try:
            clear_leftovers(folder, names)
            existing += [folder / name for name in names if (folder / name).exists()]
        except OSError as error:
            raise cannot_write(folder, error) from error
    for path in existing:
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(
                f"The result would replace its own input {path}. Choose another place."
            )
    if existing and not overwrite:
        raise InputError(
            f"{existing[0].absolute().parent} already holds {existing[0].name}. Choose another "
            "place, or replace it with --overwrite (overwrite=True in Python)."
        )


def write_bytes(path: Path, content: bytes) -> None:
    with staged(path.parent) as stage:
        (stage / path.name).write_bytes(content)


class StorageError(InputError):
    """The system refused to write. The request itself may be sound."""


def cannot_write(folder: Path, error: OSError) -> StorageError:
    if os.path.isfile(folder):  # noqa: PTH113 - this one never raises
        return StorageError(f"{folder} is a file, and a folder is needed. Choose another name.")
    fix = (
        "Close any program that has its files open, check your permissions,"
        if isinstance(error, PermissionError)
        else "Free some space"
    )
    return StorageError(
        f"Cannot write to {folder}: {error.strerror or error}. {fix} or choose another folder."
    )


def describe_os_error(error: OSError) -> str:
    """For one that no reader or writer has put into words."""
    cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
    return f"{cause}. Check the path, your permissions, and the free space."
