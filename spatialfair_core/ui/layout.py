"""The first screen of every page: its title, finding, key figures, maps and controls, in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.ui import address
from spatialfair_core.ui.session import literal, showing_errors

_COLOURS = {1: "blue", 0: "gray", -1: "orange"}


@dataclass(frozen=True)
class Screen:
    """The places on a page. `tools` lie beside the title, and `details` below the fold."""

    tools: DeltaGenerator
    notices: DeltaGenerator
    summary: DeltaGenerator
    board: DeltaGenerator
    controls: DeltaGenerator
    details: DeltaGenerator

    def lead(self, lead: Lead) -> None:
        with self.summary:
            st.container(key="finding").markdown(literal(lead.sentence))
            if not lead.figures:
                return
            with st.container(key="figures", horizontal=True):
                for each in lead.figures:
                    st.metric(
                        literal(each.title),
                        literal(each.value),
                        literal(each.note) or None,
                        _COLOURS[each.merit],  # type: ignore[arg-type]
                        delta_arrow="off",
                        help=literal(each.meaning) or None,
                    )

    def notice(self, text: str | None) -> None:
        notice(self.notices, text)


def notice(place: DeltaGenerator, text: str | None) -> None:
    """What must be known before a finding is believed."""
    if text:
        place.markdown(f":orange[{literal(text)}]")


@contextmanager
def screen(title: str) -> Iterator[Screen]:
    """A page. Bad input in the block is shown as a message."""
    with address.completing(), showing_errors():
        tools = st.container(key="tools", horizontal=True, vertical_alignment="center")
        tools.title(title, anchor=False, width="stretch")
        yield Screen(tools, *(st.container() for _ in range(5)))


def row(place: DeltaGenerator | None = None) -> DeltaGenerator:
    """Controls side by side, which wrap on a narrow screen."""
    return (place or st).container(horizontal=True, vertical_alignment="bottom")
