"""From the paths that a user gives to the files that hold data."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from spatialfair_core.errors import InputError
from spatialfair_core.io.archives import unpacked
from spatialfair_core.names import StrPath, listed, natural_key

Files = StrPath | Sequence[StrPath]

RASTERS = (".tif", ".tiff", ".jp2", ".nc", ".png", ".jpg", ".jpeg")
VECTORS = (".geojson", ".json", ".shp", ".gpkg", ".kml")
_ARCHIVES = (".zip", ".kmz")
# The endings of sidecars that decide what is read. Overviews and indexes do not.
DECIDING_SIDECARS = (
    *(".tfw", ".tifw", ".tiffw", ".pgw", ".pngw", ".jgw", ".jpgw", ".jpegw", ".j2w", ".wld"),
    *(".prj", ".aux.xml", ".msk", ".hdr", ".vat.dbf", ".shx", ".dbf", ".cpg", "-wal"),
)
_SIDECARS = (*DECIDING_SIDECARS, ".xml", ".ovr", ".sbn", ".sbx", ".qix", ".qmd")


def as_paths(files: Files) -> list[Path]:
    return [
        Path(each).expanduser()
        for each in ([files] if isinstance(files, str | PathLike) else files)
    ]


def data_files(files: Files, suffixes: tuple[str, ...] = RASTERS) -> list[Path]:
    """Folders and archives give their files with these `suffixes`, and sidecars are passed over.

    Files keep the order given, unless their names differ only in their numbers: browsers and
    shells put b10 before b2, and that is undone.
    """
    given, found = as_paths(files), []
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: there is no such file. Check the path.")
        if path.is_dir() or path.suffix.lower() in _ARCHIVES:
            folder = path if path.is_dir() else unpacked(path)
            # A folder's subfolders may hold results, so they count only if it has no files itself.
            patterns = ("*", "*/*") if path.is_dir() else ("**/*",)
            levels = (
                [p for p in folder.glob(each) if _holds_data(p, suffixes)] for each in patterns
            )
            wanted = next(filter(None, levels), [])
            if not wanted:
                raise InputError(
                    f"{path.name} holds no file that can be read ({', '.join(suffixes)})."
                )
            found += sorted(wanted, key=lambda each: natural_key(str(each)))
        elif path.suffix.lower() not in _SIDECARS:
            found.append(path)
    if not found:
        names = ", ".join(path.name for path in given) or "Nothing"
        raise InputError(
            f"{names} is no data on its own. Give the file that it belongs to as well."
        )
    if len({re.sub(r"\d+", "0", str(path)) for path in found}) == 1 and found == sorted(found):
        found.sort(key=lambda each: natural_key(str(each)))
    return found


def one_data_file(files: Files, suffixes: tuple[str, ...]) -> Path:
    found = data_files(files, suffixes)
    if len(found) > 1:
        names = listed(path.name for path in found)
        raise InputError(
            f"One file is needed here, and there are {len(found)}: {names}. Choose one."
        )
    return found[0]


def _holds_data(path: Path, suffixes: tuple[str, ...]) -> bool:
    suffix = path.suffix.lower()
    is_envi = path.with_suffix(".hdr").exists() or Path(f"{path}.hdr").exists()
    wanted = suffix in suffixes or (is_envi and suffix not in _SIDECARS)
    return wanted and path.is_file() and not path.name.startswith(".")
