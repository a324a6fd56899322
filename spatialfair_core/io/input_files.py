"""Fingerprints of the files that a job reads, by which it notices that they have changed."""

import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

from spatialfair_core.errors import InputError
from spatialfair_core.io.files import DECIDING_SIDECARS, RASTERS, VECTORS, data_files
from spatialfair_core.names import listed

# Each file's name, with a digest of its content and of its sidecars'.
Digests = tuple[tuple[str, str], ...]


class ChangedInputError(InputError):
    """A job's files are no longer those that it began with."""

    @classmethod
    def of(cls, names: Iterable[str], or_else: str = "start anew") -> Self:
        return cls(
            f"The input has changed since the work began: {listed(names)}. Put the earlier version "
            f"back to go on, or {or_else}."
        )


@dataclass(frozen=True)
class InputFiles:
    """Files as they were at one moment. Only content counts, so they may be copied or touched."""

    paths: tuple[Path, ...]
    digests: Digests

    @classmethod
    def of(
        cls, images: Sequence[Path], labels: Sequence[Path] = (), legend: str | Path | None = None
    ) -> Self:
        """A folder stands for the files that are read from it."""
        found = [
            *_expanded(images, RASTERS),
            *_expanded(labels, (*RASTERS, *VECTORS)),
            *([Path(legend)] if legend else []),
        ]
        paths = tuple(path.absolute() for path in found)
        return cls(paths, _digests(paths))

    @property
    def contents(self) -> tuple[str, ...]:
        """The digests alone, whatever the files' names and order."""
        return tuple(sorted(digest for _, digest in self.digests))

    def check(self) -> None:
        """Raise if any has changed. A file is read again only if the system says that it may."""
        if changed := changed_files(self.digests, _digests(self.paths)):
            raise ChangedInputError.of(changed)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Check before and after the block. A change is also the real cause of a failure in it."""
        self.check()
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()


def changed_files(before: Digests, after: Digests) -> list[str]:
    """The names of those that differ, are new or have gone."""
    return sorted({name for name, _ in set(before) ^ set(after)})


def _expanded(paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    return [
        each for path in paths for each in (data_files(path, suffixes) if path.is_dir() else [path])
    ]


def _digests(paths: Sequence[Path]) -> Digests:
    folders = {folder: _sidecars_in(folder) for folder in {path.parent for path in paths}}
    return tuple((path.name, _with_sidecars(path, folders[path.parent])) for path in paths)


def _sidecars_in(folder: Path) -> dict[str, list[str]]:
    """Their names, by the name that is left without the ending."""
    found = defaultdict(list)
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 - no Path for each of thousands of files
            if (folded := name.casefold()).endswith(DECIDING_SIDECARS):
                ending = next(each for each in DECIDING_SIDECARS if folded.endswith(each))
                found[folded.removesuffix(ending)].append(name)
    return found


def _with_sidecars(path: Path, sidecars: Mapping[str, list[str]]) -> str:
    names = {name for key in (path.name, path.stem) for name in sidecars.get(key.casefold(), ())}
    digests = [_digest(path), *(_digest(path.with_name(name)) for name in sorted(names))]
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:24]


def _digest(path: Path) -> str:
    """Empty for a file that is missing or says nothing."""
    try:
        status = path.stat()
        version = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        return _read_digest(path, version) if status.st_size and path.is_file() else ""
    except OSError:
        return ""


@functools.lru_cache(maxsize=8192)
def _read_digest(path: Path, version: tuple[int, ...]) -> str:
    """`version` is only a cache key."""
    if path.name.casefold().endswith(".aux.xml"):
        with suppress(ElementTree.ParseError):
            return _without_statistics(ElementTree.parse(path).getroot())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _without_statistics(root: ElementTree.Element) -> str:
    """QGIS adds statistics and histograms to an .aux.xml when it merely shows a raster."""
    said = [
        (part.get("band"), position, each.tag, each.attrib, each.text.strip())
        for part in root
        for child in (part if part.tag == "PAMRasterBand" else [part])
        if child.tag != "Histograms"
        for position, each in enumerate(
            each for each in child.iter() if not each.get("key", "").startswith("STATISTICS_")
        )
        if each.text and each.text.strip()
    ]
    return hashlib.sha256(repr(said).encode()).hexdigest() if said else ""
