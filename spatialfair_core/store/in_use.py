"""The folders that running work needs, which must not be deleted from under it."""

from collections.abc import Sequence
from pathlib import Path

from spatialfair_core.errors import InputError

_holders: dict[object, tuple[str, Sequence[Path]]] = {}


def hold(holder: object, kind: str, folders: Sequence[Path]) -> None:
    """Keep `folders` until `holder`, a `kind` of work, releases them."""
    _holders[holder] = kind, folders


def release(holder: object) -> None:
    del _holders[holder]


def check_unused(folder: Path) -> None:
    for kind, folders in list(_holders.values()):
        if any(each.is_relative_to(folder) for each in folders):
            raise InputError(
                f"Work that has not ended needs this ({kind}). Let it finish, or stop it."
            )
