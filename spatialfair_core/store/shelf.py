"""The named partitionings that are kept for one scene, and its drawing in progress."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_files import read_borders
from spatialfair_core.io.border_specs import DEFAULT_SPEC, from_record, resolve_specs
from spatialfair_core.names import tidy_title
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.keys import new_key

DEFAULT_FAMILY = "Grids up to 5x5"

Features = list[dict[str, Any]]


@dataclass(frozen=True)
class StoredEntry:
    name: str
    partitionings: list[dict[str, Any]]
    drawing: Features | None


@dataclass(frozen=True)
class Draft:
    """Shapes as GeoJSON features in map coordinates, and the entry that they are an edit of."""

    drawing: Features = field(default_factory=list)
    editing: str = ""


ENTRY_JSON = Document(StoredEntry, [schemas.ShelfEntry])
DRAFT_JSON = Document(Draft, [schemas.Draft])


@dataclass(frozen=True, eq=False)
class Entry:
    """One partitioning or a family of them. Those that come with a scene have no `path`."""

    name: str
    partitionings: tuple[Partitioning, ...]
    drawing: Features | None = None
    path: Path | None = None


@dataclass(frozen=True)
class Shelf:
    """The partitionings that are kept for one scene."""

    folder: Path
    frame: Frame
    sample_borders: tuple[tuple[str, Path], ...]

    def entries(self) -> dict[str, Entry]:
        """By name: those that come with the scene, then the user's. Damaged ones are skipped."""
        kept = (_read(path, path.stat().st_mtime_ns, self.frame) for path in self._paths())
        return {
            entry.name: entry
            for entry in (*built_in_entries(self.frame, self.sample_borders), *kept)
            if entry
        }

    def damaged(self) -> list[Path]:
        return [p for p in self._paths() if not _read(p, p.stat().st_mtime_ns, self.frame)]

    def partitionings(self) -> list[Partitioning]:
        """Every partitioning of every entry."""
        members = (each for entry in self.entries().values() for each in entry.partitionings)
        return resolve_specs(members, self.frame)

    def by_name(self) -> dict[str, Partitioning]:
        return {each.name: each for each in self.partitionings()}

    def keep(
        self,
        name: str,
        partitionings: Sequence[Partitioning],
        drawing: Features | None = None,
        *,
        replacing: Entry | None = None,
    ) -> str:
        """Store under a name that no other entry has, and return that name, tidied."""
        name = tidy_title(name)
        is_taken = name in self.entries() or self.by_name().get(name) not in (None, *partitionings)
        if is_taken and not (replacing and replacing.name == name):
            raise InputError(f"A partitioning is already called “{name}”. Choose another name.")
        if all(len(each.partition_names) < 2 for each in partitionings):
            raise InputError("A partitioning needs two or more partitions. Add a shape or a line.")
        records = [each.record() for each in partitionings]
        path = (replacing and replacing.path) or self.folder / "partitionings" / f"{new_key()}.json"
        ENTRY_JSON.write(path, StoredEntry(name, records, drawing))
        return name

    def rename(self, entry: Entry, name: str) -> None:
        self.keep(name, entry.partitionings, entry.drawing, replacing=entry)
        if (draft := self.draft()).editing == entry.name:
            self.save_draft(Draft(draft.drawing, name))

    def delete(self, entry: Entry) -> None:
        if entry.path:
            entry.path.unlink(missing_ok=True)

    def draft(self) -> Draft:
        path = self.folder / "drawing.json"
        return DRAFT_JSON.read(path) if path.exists() else Draft()

    def save_draft(self, draft: Draft) -> None:
        DRAFT_JSON.write(self.folder / "drawing.json", draft)

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("partitionings/*.json"))


@functools.lru_cache(maxsize=8)
def built_in_entries(frame: Frame, sample_borders: tuple[tuple[str, Path], ...]) -> list[Entry]:
    family = resolve_specs(DEFAULT_SPEC, frame) if min(frame.shape) >= 5 else []
    entries = [Entry(DEFAULT_FAMILY, tuple(family))] if family else []
    for name, path in sample_borders:
        entries.append(Entry(name, (read_borders(path, frame, name),)))
    return entries


@functools.lru_cache(maxsize=64)
def _read(path: Path, modified: int, frame: Frame) -> Entry | None:
    """`modified` is only a cache key."""
    try:
        stored = ENTRY_JSON.read(path)
        members = tuple(from_record(record, frame) for record in stored.partitionings)
    except (ValueError, KeyError):
        return None
    if len(members) == 1:
        members = (members[0].named(stored.name),)
    return Entry(stored.name, members, stored.drawing, path)
