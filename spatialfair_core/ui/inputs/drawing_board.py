"""The scene's drawing in progress, which the Partitionings page and the challenge share."""

from typing import Any

import streamlit as st

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.store.shelf import Draft, Entry, Features, Shelf
from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.inputs.keeping import keep_form

_EDITION = "drawing-board"


def map_options(shelf: Shelf, draft: Features) -> dict[str, Any]:
    """What makes a map the drawing board."""
    key = _key(shelf)

    def save(drawing: Features) -> None:
        if key == _key(shelf):  # or it is a late word from a map that has been replaced
            shelf.save_draft(Draft(drawing, shelf.draft().editing if drawing else ""))

    return {"key": key, "draft": draft, "on_draw": save}


def keep_or_clear(shelf: Shelf, drawn: Partitioning) -> str | None:
    """The name, once the drawing has been kept."""
    draft = shelf.draft()
    editing = shelf.entries().get(draft.editing) if draft.drawing else None
    if editing:
        st.info(session.literal(f"You are editing a copy of “{editing.name}”."))
    suggested = editing.name if editing else "My drawing"
    if name := keep_form(shelf, suggested, [drawn], draft.drawing, editing):
        return name
    consequence = f"“{editing.name}” stays as it was kept." if editing else ""
    if draft.drawing and widgets.delete_button(
        "every shape on the map", consequence, _key(shelf), "Clear the map"
    ):
        reset(shelf)
        st.rerun()
    return None


def reset(shelf: Shelf, entry: Entry | None = None) -> None:
    """Empty the board, or put a copy of a kept drawing on it."""
    shelf.save_draft(Draft(entry.drawing or [], entry.name) if entry else Draft())
    st.session_state[_EDITION] = st.session_state.get(_EDITION, 0) + 1


def _key(shelf: Shelf) -> str:
    """A new key reloads the map, which is how shapes that it did not draw itself get onto it."""
    return f"drawing-{shelf.folder.name}-{st.session_state.get(_EDITION, 0)}"
