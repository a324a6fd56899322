"""Small pieces that several pages show in the same way."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from spatialfair_core.io.csv_files import Row
from spatialfair_core.metrics.units import POINTS, Unit
from spatialfair_core.names import MAX_TITLE_LENGTH, tidy_title
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.ui.session import literal, showing_errors
from spatialfair_core.workers import with_progress

_QUICK_SECONDS = 0.3
P_VALUE = st.column_config.NumberColumn(
    "p", format="%.3f", help="The share of fair maps that look as bad."
)


@contextmanager
def cancellable(stage: str, on_cancel: Callable[[], None]) -> Iterator[None]:
    """A bar for reading large rasters. Any click reruns the page, which ends the work."""
    place, bar, started = st.empty(), None, time.monotonic()

    def show(share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > _QUICK_SECONDS:
            with place.container(horizontal=True, vertical_alignment="center"):
                bar = st.progress(0, stage)
                st.button("Cancel", on_click=on_cancel)
        if bar:
            bar.progress(share, stage)

    try:
        with with_progress(show):
            yield
    finally:
        place.empty()


def delete_button(what: str, consequence: str, key: str, label: str = "Delete") -> bool:
    """True once the user has confirmed. The `consequence` says what depends on it."""
    with st.popover(label, key=f"ask-{key}"):
        st.markdown(f"Delete **{literal(what)}**? {literal(consequence)}")
        return st.button("Yes, delete it", key=f"delete-{key}", type="primary")


def rename_button(name: str, key: str) -> str | None:
    """The new name, once one is given."""
    key = f"{key}-{fingerprint(name)}"
    with st.popover("Rename", key=f"rename-{key}"), st.form(f"name-{key}", border=False):
        given = st.text_input("New name", name, MAX_TITLE_LENGTH, help="What menus will call it.")
        return tidy_title(given) if st.form_submit_button("Save the name") else None


def folded(title: str, draw: Callable[[], None], *, is_open: bool = False) -> None:
    """A section that costs nothing until it is unfolded."""
    box = st.expander(title, is_open, key=f"folded-{title}-{is_open}", on_change="rerun")
    if box.open:
        with box, showing_errors():
            draw()


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False})


def charts(figures: Sequence[go.Figure], key: str) -> None:
    """Side by side or, on a phone, one under another."""
    for index, (column, figure) in enumerate(zip(st.columns(len(figures)), figures, strict=True)):
        with column:
            chart(figure, f"{key}-{index}")


def score_table(
    rows: Sequence[Row], titles: Mapping[str, Any], scores: Sequence[str], unit: Unit = POINTS
) -> None:
    """`titles` are each column's title or configuration, and `scores` the columns in `unit`."""
    table = pd.DataFrame(rows, columns=[*titles])
    table[[*scores]] = table[[*scores]].astype(float) * unit.factor
    shown = "%.1f" if unit is POINTS else "localized"
    numbers = {key: st.column_config.NumberColumn(titles[key], format=shown) for key in scores}
    config = {**titles, **numbers}
    height = min(250, 36 * len(rows) + 36)
    st.dataframe(table, hide_index=True, height=height, placeholder="", column_config=config)
