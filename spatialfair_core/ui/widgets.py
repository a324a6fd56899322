"""Small pieces that several pages show in the same way."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from spatialfair_core.io.csv_files import Row
from spatialfair_core.metrics.units import POINTS, Unit
from spatialfair_core.workers import with_progress

SEED_HELP = "The same seed gives the same result."

Default = TypeVar("Default")


@contextmanager
def cancellable(stage: str) -> Iterator[None]:
    """A bar for reading large rasters. Any click reruns the page, which ends the work."""
    place = st.empty()
    with place.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(0, stage)
        st.button("Cancel")

    def show(share: float) -> None:
        bar.progress(share, stage)

    try:
        with with_progress(show):
            yield
    finally:
        place.empty()


def unless_set(key: str, default: Default) -> Default | None:
    """A widget's default. Streamlit objects to one beside a value that another page has set."""
    return None if key in st.session_state else default


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False})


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
