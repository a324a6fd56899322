"""Versioned JSON documents, and writes that happen whole or not at all."""

import functools
import hashlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from spatialfair_core.errors import InputError

FORMAT = 1
STAGING_PREFIX = ".staging-"

Document = TypeVar("Document")

_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def new_key() -> str:
    """A folder or file name that is unique, and sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"


def fingerprint(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return digest.hexdigest()[:24]


@contextmanager
def staged(folder: Path, last: str | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` if the block succeeds.

    The file named `last` marks the set as complete, so it is removed first and arrives last.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=folder))
    except OSError as error:
        raise cannot_write(folder, error) from error
    try:
        yield stage
        files = sorted(stage.iterdir(), key=lambda path: path.name == last)
        for path in files:
            with path.open("rb+") as written:
                os.fsync(written.fileno())
        if last:
            (folder / last).unlink(missing_ok=True)
        for path in files:
            path.replace(folder / path.name)
    except OSError as error:
        raise cannot_write(folder, error) from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def check_free(outputs: Iterable[Path], inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuse to replace an input at all, and any other file unless told to."""
    outputs = list(outputs)
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two results are to be saved as the same file. Give each its own name.")
    existing = [path for path in outputs if path.exists()]
    for path in existing:
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(
                f"The result would replace its own input {path}. Choose another place."
            )
    if existing and not overwrite:
        raise InputError(
            f"{existing[0].absolute().parent} already holds {existing[0].name}. Choose another "
            "place, or "
            "replace it with --overwrite (overwrite=True in Python)."
        )


def write_bytes(path: Path, content: bytes) -> None:
    with staged(path.parent) as stage:
        (stage / path.name).write_bytes(content)


def encode_document(document: Any) -> bytes:
    """A dataclass as JSON that starts with the format version."""
    fields = _adapter(type(document)).dump_python(document, mode="json")
    return json.dumps({"format": FORMAT, **fields}, ensure_ascii=False).encode()


def write_document(path: Path, document: Any) -> None:
    write_bytes(path, encode_document(document))


def read_document(path: Path, kind: type[Document]) -> Document:
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format")) <= FORMAT:
            return _adapter(kind).validate_python(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is missing or damaged. Restore it from a copy.") from error
    raise InputError(
        f"{path} is in format {version}, from a newer SpatialFair. Upgrade to open it."
    )


def cannot_write(folder: Path, error: OSError) -> InputError:
    if folder.is_file():
        return InputError(f"{folder} is a file, and a folder is needed. Choose another name.")
    return InputError(
        f"Cannot write to {folder}: {error.strerror or error}. Free some space or choose another "
        "folder."
    )
