"""What a person last chose in each of the dashboard's controls."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spatialfair_core.errors import InputError
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document

FORMS = "forms.json"

_writing = threading.Lock()


@dataclass(frozen=True)
class Forms:
    """The content of forms.json: a JSON value for each choice, by its name."""

    values: dict[str, Any] = field(default_factory=dict)


FORMS_JSON = Document(Forms, [schemas.Forms])


def read_forms(folder: Path) -> dict[str, Any]:
    """A damaged file is ignored: the controls then show their defaults."""
    with suppress(InputError):
        return FORMS_JSON.read(folder / FORMS).values
    return {}


def update_forms(folder: Path, values: dict[str, Any]) -> None:
    with _writing:
        FORMS_JSON.write(folder / FORMS, Forms(read_forms(folder) | values))
