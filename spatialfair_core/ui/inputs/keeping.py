"""Keeping new borders under a name."""

from collections.abc import Sequence

import streamlit as st

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.names import MAX_TITLE_LENGTH, distinct_names, tidy
from spatialfair_core.store.shelf import Entry, Features, Shelf
from spatialfair_core.ui import controls, layout, session, state
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import BORDERS, SHOWN, VIEW

TOOL, ENTRY = VIEW.of("partitionings"), Choice("kept", linked=True)
KEPT, DRAW = "Kept", "Draw"


def keep_form(
    shelf: Shelf,
    suggested: str,
    partitionings: Sequence[Partitioning],
    drawing: Features | None = None,
    editing: Entry | None = None,
) -> str | None:
    """The name, once they are kept. The entry in `editing` is replaced only under its own."""
    if not editing:
        suggested = distinct_names([*shelf.entries(), suggested[: MAX_TITLE_LENGTH - 5]])[-1]
    choice = Choice("name", about=TOOL.peek() if drawing is None else DRAW)
    with layout.row():
        explanation = "What the other pages will call it."
        typed = controls.text(
            choice, "Name", placeholder=suggested, max_chars=MAX_TITLE_LENGTH, help=explanation
        )
        name = tidy(typed) or suggested
        replacing = editing if editing and name == editing.name else None
        pressed = st.button("Replace" if replacing else "Keep", type="primary")
    if replacing:
        st.caption(
            "Results that were made on the old borders stay. Under a new name, both are kept."
        )
    if not pressed:
        return None
    with session.showing_errors():
        name = shelf.keep(name, partitionings, drawing, replacing=replacing)
        choice.set(None)
        _show_everywhere(name if len(partitionings) == 1 else None)
        return name
    return None


def show_kept(name: str) -> None:
    state.choose({TOOL: KEPT, ENTRY: name})
    st.rerun()


def _show_everywhere(name: str | None) -> None:
    """New borders are what a person wants to look at next."""
    if name:
        shown = SHOWN.peek()
        state.choose({BORDERS: name, SHOWN: shown and list(dict.fromkeys([name, *shown]))})
