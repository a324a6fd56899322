"""The note in a result's folder: what its owner calls it, and the question that it answers."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spatialfair_core.errors import InputError
from spatialfair_core.names import tidy_title
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.keys import fingerprint

NOTE = "note.json"
UPLOADS = "uploads"  # in the name of a choice that lists them


@dataclass(frozen=True)
class Note:
    """The content of note.json.

    The question is the `choices` on the page by name, the same in `words`, and a fingerprint of the
    data and borders that they stood for: its `basis`.
    """

    name: str = ""
    choices: dict[str, Any] = field(default_factory=dict)
    words: str = ""
    basis: str = ""

    def asks_the_same(self, other: "Note") -> bool:
        return self.identity == other.identity

    @property
    def identity(self) -> str:
        """Of the question. A file that is uploaded twice has two keys, but one `basis`."""
        asked = {name: value for name, value in self.choices.items() if UPLOADS not in name}
        return fingerprint(sorted(asked.items()), self.basis)


NOTE_JSON = Document(Note, [schemas.Note])


def read_note(folder: Path) -> Note:
    """Empty where the result has none."""
    with suppress(InputError):
        return NOTE_JSON.read(folder / NOTE)
    return Note()


def write_note(folder: Path, note: Note) -> None:
    NOTE_JSON.write(folder / NOTE, note)


def rename(folder: Path, name: str) -> None:
    if not folder.is_dir():
        raise InputError("That has been deleted.")
    write_note(folder, replace(read_note(folder), name=tidy_title(name)))
