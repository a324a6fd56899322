"""Keys for what is stored: new ones, and those that follow from content."""

import hashlib
import re
import secrets
from datetime import UTC, datetime

import numpy as np


def new_key() -> str:
    """A folder or file name that is unique, and sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"


def fingerprint(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return digest.hexdigest()[:24]


def time_of(name: str) -> datetime | None:
    """When the `new_key` in this name was made."""
    found = re.search(r"\d{8}-\d{6}", name)
    return datetime.strptime(found[0], "%Y%m%d-%H%M%S").replace(tzinfo=UTC) if found else None
