"""What the Guarantee page's two views share: the mix, the tolerances and the result."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.guarantees.certificate import ASSUMPTIONS, in_points
from spatialfair_core.guarantees.mixes import Mix, MixBox
from spatialfair_core.names import listed
from spatialfair_core.store.guarantee_files import (
    CERTIFICATE_TEXT,
    GUARANTEE,
    MODEL,
    PREDICTIONS,
    open_guarantee,
)
from spatialfair_core.store.notes import read_note
from spatialfair_core.store.workspace import TABLES
from spatialfair_core.ui import controls, layout, saved, session
from spatialfair_core.ui.state import Choice

_DOWNLOADS = {MODEL: "Model (JSON)", PREDICTIONS: "Predictions (CSV)"}

opened = functools.lru_cache(maxsize=64)(open_guarantee)


def results(about: str) -> saved.Results:
    """`about` is TABLES, or a scene's key."""
    folders = session.workspace().guarantee_folders(about)
    return saved.Results("test", folders, GUARANTEE, _outcome, shared=about == TABLES)


def places(screen: layout.Screen) -> tuple[DeltaGenerator, DeltaGenerator, DeltaGenerator]:
    """For the picture, for the question beside it, and for the button under that."""
    picture, panel = screen.board.columns([6, 5], gap="medium")
    return picture, panel.container(), panel.container()


def mix_form(
    changing: Choice, names: Sequence[str], current: np.ndarray, usual: Mix, sliders: DeltaGenerator
) -> Mix:
    """A range of future shares for each chosen stratum. The others divide the rest."""
    chosen = controls.multiselect(
        changing,
        "Shares that will change",
        list(names),
        [name for name in usual if name in names],
        placeholder="None: today's mix",
        help="The others divide what is left, in their present proportions.",
    )
    start = MixBox.around(
        names, current, {names.index(n): s for n, s in usual.items() if n in names}
    )
    mix = {}
    for name in chosen:
        at = names.index(name)
        ends = (start.low[at], start.high[at]) if name in usual else (current[at], current[at])
        with sliders:
            low, high = controls.slider(
                changing.part(name),
                session.literal(f"Future share of {name}, now {current[at]:.1%}"),
                0.0,
                100.0,
                [round(100 * float(each), 1) for each in ends],
                step=0.1,
                format="%.1f%%",
                help="Put both ends together if you know the share, or apart for a range.",
            )
        mix[name] = low / 100, high / 100
    return mix


def tolerances(gap: Choice, risk: Choice, usual: float) -> tuple[float, float]:
    """ε and δ."""
    shown = {"step": 1.0, "format": "%.1f"}
    epsilon = controls.number(
        gap, "Gap allowed", 0.1, 99.0, 100 * usual, help="ε, in points.", **shown
    )
    explanation = "δ: the chance of a false certificate, over all your tests on this data."
    delta = controls.number(risk, "Risk, %", 0.1, 40.0, 5.0, help=explanation, **shown)
    return epsilon / 100, delta / 100


def show(screen: layout.Screen, folder: Path) -> None:
    certificate = opened(folder).certificate
    claim = f"The claim that was tested, for {certificate.subject}: {certificate.claim}."
    screen.notices.caption(session.literal(claim))
    lines = [certificate.headline, *certificate.details]
    if certificate.risk is not None and certificate.upper_bound < 1:
        smallest = in_points(certificate.upper_bound)
        lines.append(f"The smallest gap that this test can certify is {smallest} points.")
    st.subheader("In full", anchor=False)
    st.markdown(session.literal(" ".join(lines)))
    for title, items in certificate.sections.items():
        with st.expander(title, title == ASSUMPTIONS):
            st.markdown("\n".join(f"- {session.literal(item)}" for item in items))
    with layout.row():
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


def menu(results: saved.Results, folder: Path | None) -> None:
    results.menu(folder, "It still counts among your tests on that data.")


def _outcome(folder: Path) -> str:
    certificate = opened(folder).certificate
    outcome = "certified" if certificate.certified else "not certified"
    return outcome if read_note(folder).words else f"{certificate.subject} · {outcome}"


def mix_in_words(mix: Mix) -> str:
    ranges = {
        name: dict.fromkeys(f"{x:.0%}" for x in np.atleast_1d(ends)) for name, ends in mix.items()
    }
    return (
        listed((f"{name} {' to '.join(ends)}" for name, ends in ranges.items()), 2) or "today's mix"
    )
