"""What the Guarantee page's two views share: the mix, the tolerances and the result."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.errors import InputError
from spatialfair_core.guarantees.certificate import ASSUMPTIONS, in_points
from spatialfair_core.guarantees.guarantee import Guarantee
from spatialfair_core.guarantees.mixes import Mix, MixBox
from spatialfair_core.names import distinct_names
from spatialfair_core.store.guarantee_files import (
    CERTIFICATE_TEXT,
    MODEL,
    PREDICTIONS,
    open_guarantee,
)
from spatialfair_core.ui import session

_DOWNLOADS = {MODEL: "Model (JSON)", PREDICTIONS: "Predictions (CSV)"}


def mix_form(names: Sequence[str], current: np.ndarray, usual: Mix, key: str) -> Mix:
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
    mix = {}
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
        "Risk, %",
        0.1,
        40.0,
        5.0,
        1.0,
        "%.1f",
        help="δ: the chance of a false certificate, over all your tests on this data.",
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
    lines = certificate.details
    if certificate.risk is not None and certificate.upper_bound < 1:
        smallest = in_points(certificate.upper_bound)
        lines.append(f"The smallest gap that this test can certify is {smallest} points.")
    st.markdown(session.literal(" ".join(lines)))
    for title, items in certificate.sections.items():
        with st.expander(title, title == ASSUMPTIONS):
            st.markdown("\n".join(f"- {session.literal(item)}" for item in items))
    with st.container(horizontal=True):
        # Not the stored text, in which an earlier release may have said more than it could.
        st.download_button(
            "Certificate (text)" if certificate.certified else "Test result (text)",
            certificate.to_text(),
            CERTIFICATE_TEXT,
            on_click="ignore",
        )
        for name, label in _DOWNLOADS.items():
            if (folder / name).exists():
                st.download_button(label, (folder / name).read_bytes, name, on_click="ignore")


@functools.lru_cache(maxsize=500)
def _title(folder: Path) -> str:
    try:
        each = open_guarantee(folder).certificate
    except InputError:
        return f"{folder.name} (cannot be opened)"
    result = "certified" if each.certified else "not certified"
    return f"{each.created.astimezone():%d %b %Y, %H:%M} · {each.subject} · {result}"
