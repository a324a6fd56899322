"""JSON documents on disk: a live class, and the schema of each version that was stored."""

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from spatialfair_core.errors import InputError
from spatialfair_core.io.output_files import write_bytes
from spatialfair_core.store.schemas import Schema

Live = TypeVar("Live")

_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


@dataclass(frozen=True)
class Document(Generic[Live]):
    """One kind of JSON file. Its "format" is a position in `versions`, counted from 1."""

    live: type[Live]
    versions: Sequence[type[Schema]]

    def encode(self, content: Live) -> bytes:
        stored = self.versions[-1].model_validate(_adapter(self.live).dump_python(content))
        fields = stored.model_dump(mode="json", by_alias=True)
        return json.dumps({"format": len(self.versions), **fields}, ensure_ascii=False).encode()

    def write(self, path: Path, content: Live) -> None:
        write_bytes(path, self.encode(content))

    def read(self, path: Path) -> Live:
        """A file of any version so far. The file itself stays as it is."""
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format"]) <= len(self.versions):
                own, *later = self.versions[version - 1 :]
                fields = own.model_validate(fields).model_dump()
                for schema in later:
                    fields = schema.model_validate(schema.upgrade(fields)).model_dump()
                return _adapter(self.live).validate_python(fields)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is missing or damaged. Restore it from a copy.") from error
        raise InputError(
            f"{path} is in format {version}, from a newer SpatialFair. Upgrade to open it."
        )
