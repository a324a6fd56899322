"""Files that were uploaded into a form, kept for as long as a form or a result names them."""

import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from spatialfair_core.io.output_files import write_bytes
from spatialfair_core.names import safe_file_name
from spatialfair_core.store.forms import FORMS
from spatialfair_core.store.keys import new_key
from spatialfair_core.store.notes import NOTE

_NAMERS = (FORMS, f"scenes/*/{FORMS}", f"guarantees/*/*/{NOTE}", f"*/*/*/**/mapped-*/{NOTE}")
_changing = threading.Lock()


@dataclass(frozen=True)
class Uploads:
    """The uploads of the workspace at `root`. Each is known by a key, and never changes."""

    root: Path

    def add(self, files: Sequence[tuple[str, bytes]], keep: Callable[[list[str]], None]) -> None:
        """`keep` must store the new keys in a form, which it does before any sweep."""
        with _changing:
            keys = [new_key() for _ in files]
            for key, (name, content) in zip(keys, files, strict=True):
                write_bytes(self._folder(key) / safe_file_name(name), content)
            keep(keys)

    def path(self, key: str) -> Path | None:
        """None once it is gone."""
        return next(self._folder(key).glob("[!.]*"), None)

    def sweep(self) -> None:
        """Delete those that nothing names."""
        with _changing:
            named = b"".join(path.read_bytes() for each in _NAMERS for path in self.root.glob(each))
            for folder in self.root.glob("uploads/*"):
                if folder.name.encode() not in named:
                    shutil.rmtree(folder, ignore_errors=True)

    def _folder(self, key: str) -> Path:
        return self.root / "uploads" / safe_file_name(key)
