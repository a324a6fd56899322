"""Names that come from users and their files."""

import re
import unicodedata
from collections.abc import Iterable
from os import PathLike
from pathlib import PureWindowsPath

from spatialfair_core.errors import InputError

StrPath = str | PathLike[str]
MAX_TITLE_LENGTH = 80


def tidy(name: str) -> str:
    """With single spaces, and accents composed: macOS and others write “ã” as two characters."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def tidy_title(name: str) -> str:
    """A name that a person gives to something that they keep."""
    if not 0 < len(name := tidy(name)) <= MAX_TITLE_LENGTH:
        raise InputError(f"Give a name of 1 to {MAX_TITLE_LENGTH} characters.")
    return name


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spaces, or how accents are stored."""
    return tidy(name).casefold()


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats: a, a (2), a (3)."""
    taken: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken:
            taken[name] += 1
            candidate = f"{name} ({taken[name]})"
        taken[candidate] = 1
    return list(taken)


def safe_file_name(name: str) -> str:
    """The last part of a name from a browser or an archive, which cannot leave its folder."""
    return (
        re.sub(r'[\x00-\x1f"*:<>?|]', "_", PureWindowsPath(name).name).lstrip(".")[-150:] or "file"
    )


def file_stem(name: str) -> str:
    """A title as the start of a file's name."""
    return re.sub(r"[^\w+]+", "-", name).strip("-").lower()[:100] or "spatialfair"


def natural_key(name: str) -> list[tuple[str, int]]:
    """Sorts b2 before b10."""
    return [
        (text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name.casefold())
    ]


def listed(names: Iterable[object], most: int = 15) -> str:
    """For a message: the first few, with an ellipsis if there are more."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (", …" if len(texts) > most else "")


def counted(count: int, noun: str) -> str:
    """Such as "1 pixel" or "2,000 pixels"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]
