"""What the Guarantee page's two views share: the mix, the tolerances and the result."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.errors import InputError
from spatialfair_core.names import distinct_names
from spatialfair_core.runs.guarantees.guarantee import (
    CERTIFICATE_TEXT,
    MODEL,
    PREDICTIONS,
    Guarantee,
    open_guarantee,
)
from spatialfair_core.shift.certificate import in_points
from spatialfair_core.shift.mixes import MixBox, Share
from spatialfair_core.ui import session

_DOWNLOADS = {
    CERTIFICATE_TEXT: "Test result (text)",
    MODEL: "Model (JSON)",
    PREDICTIONS: "Predictions (CSV)",
}


def mix_form(
    names: Sequence[str], current: np.ndarray, usual: Mapping[str, Share], key: str
) -> dict[str, Share]:
    """A range of future shares for each chosen stratum. The others divide the rest."""
    left, right = st.columns([1, 2])
    changing = left.multiselect(
        "Shares that will change",
        names,
        [name for name in usual if name in names],
        placeholder="None",
        help="The others divide what is left, in their present proportions.",
        key=f"changing-{key}",
    )
    start = MixBox.around(
        names, current, {names.index(n): s for n, s in usual.items() if n in names}
    )
    mix: dict[str, Share] = {}
    for name in changing:
        at = names.index(name)
        ends = (start.low[at], start.high[at]) if name in usual else (current[at], current[at])
        low, high = right.slider(
            session.literal(f"Future share of {name}, now {current[at]:.1%}"),
            0.0,
            100.0,
            (round(100 * float(ends[0]), 1), round(100 * float(ends[1]), 1)),
            0.1,
            "%.1f%%",
            f"mix-{key}-{name}",
            help=(
                "Put both ends together if you know the share, or apart if you only know its range."
            ),
        )
        mix[name] = low / 100, high / 100
    return mix


def tolerances(left: DeltaGenerator, right: DeltaGenerator, usual: float) -> tuple[float, float]:
    """ε and δ."""
    gap = left.number_input(
        "Gap allowed", 0.1, 99.0, 100 * usual, 1.0, "%.1f", help="ε, in points."
    )
    risk = right.number_input(
        "Risk, %", 0.1, 40.0, 5.0, 1.0, "%.1f", help="δ: how often a certificate may be false."
    )
    return gap / 100, risk / 100


def choose_saved(folders: list[Path]) -> tuple[Path, Guarantee]:
    titles = dict(zip(folders, distinct_names(map(_title, folders)), strict=True))
    folder = st.selectbox(
        "Result",
        folders,
        format_func=titles.__getitem__,
        key=f"result-{folders[0]}",
        help="Every test is kept. The newest is first.",
    )
    return folder, open_guarantee(folder)


def show(folder: Path, guarantee: Guarantee) -> None:
    certificate = guarantee.certificate
    smallest = in_points(certificate.upper_bound)
    lines = [
        *certificate.details,
        f"The smallest gap that this test can certify is {smallest} points.",
    ]
    st.markdown(session.literal(" ".join(lines)))
    sections = {
        "The mix that was tested": certificate.shares,
        "What it assumes, and does not cover": certificate.assumptions,
        "What was done to the data": certificate.notes,
    }
    for title, items in sections.items():
        if items:
            with st.expander(title, items is certificate.assumptions):
                st.markdown("\n".join(f"- {session.literal(item)}" for item in items))
    with st.container(horizontal=True):
        for name, label in _DOWNLOADS.items():
            if (folder / name).exists():
                shown = (
                    "Certificate (text)"
                    if name == CERTIFICATE_TEXT and certificate.certified
                    else label
                )
                st.download_button(shown, (folder / name).read_bytes, name, on_click="ignore")


@functools.lru_cache(maxsize=500)
def _title(folder: Path) -> str:
    try:
        each = open_guarantee(folder).certificate
    except InputError:
        return f"{folder.name} (cannot be opened)"
    result = "certified" if each.certified else "no solution"
    return f"{each.created.astimezone():%d %b %Y, %H:%M} · {each.subject} · {result}"
