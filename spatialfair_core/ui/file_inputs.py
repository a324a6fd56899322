"""Files from the user: uploaded or, on their own computer, named by path."""

from pathlib import Path

import streamlit as st

from spatialfair_core.store.stored_scenes import Upload
from spatialfair_core.ui.server.access import access_key


def local_files_toggle(key: str) -> bool:
    """A shared server never offers it."""
    explanation = "Type paths, and copy nothing. Large files need this."
    return not access_key() and st.toggle(
        "Files on this computer", key=f"local-{key}", help=explanation
    )


def choose_files(label: str, explanation: str, local: bool) -> list[Path | Upload]:
    if local:
        text = st.text_area(f"{label} paths, one a line", height=68, help=explanation)
        # "Copy as path" adds quotes.
        return [Path(line.strip().strip("\"'")) for line in text.splitlines() if line.strip()]
    chosen = st.file_uploader(label, accept_multiple_files=True, help=explanation)
    return [(each.name, each.getvalue()) for each in chosen]
