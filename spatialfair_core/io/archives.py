"""Zip files from users, unpacked so that they cannot choose where their content lands."""

import functools
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from spatialfair_core.errors import InputError
from spatialfair_core.names import safe_file_name

MAX_UNPACKED_BYTES = 8_000_000_000
MAX_MEMBERS = 5000


def unpacked(path: Path) -> Path:
    """A folder with the archive's content, which lasts as long as this process."""
    status = path.stat()
    return Path(_unpack(path.resolve(), status.st_mtime_ns, status.st_size).name)


def check_size(archive: zipfile.ZipFile, name: str, limit: int = MAX_UNPACKED_BYTES) -> None:
    """zipfile never reads past the size that a member declares, so that size can be trusted."""
    members = archive.infolist()
    if len(members) > MAX_MEMBERS or sum(each.file_size for each in members) > limit:
        raise InputError(
            f"{name} unpacks to more than the limit of {limit / 1e9:g} GB or {MAX_MEMBERS:,} "
            "files. Pack only what is needed."
        )


@functools.cache
def _unpack(path: Path, *version: int) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="spatialfair-")
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(archive, path.name)
            for member in archive.infolist():
                parts = PureWindowsPath(member.filename).parts
                if member.is_dir() or not parts or parts[-1].startswith("."):
                    continue  # such as the ._ files that macOS adds
                target = Path(folder.name, *map(safe_file_name, parts))
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, target.open("wb") as plain:
                    shutil.copyfileobj(packed, plain)
    except (InputError, zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError) as error:
        folder.cleanup()
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{path.name} cannot be unpacked ({error}). Zip it again, with no password."
        ) from error
    return folder
