"""The project's words, from the manual's glossary."""

import functools

from spatialfair_core.locations import APP_ROOT


@functools.cache
def meanings() -> dict[str, str]:
    lines = (APP_ROOT / "docs/glossary.md").read_text("utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
    return {word: f"{meaning}." for word, meaning in rows[2:]}
