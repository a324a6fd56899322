"""The question of a search for borders, and the saved search that answers it."""

import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from spatialfair_core.districts.gerrymander import MAX_PARTS, Rules
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.border_search import search_borders
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import Note
from spatialfair_core.store.searches import SEARCH, open_search
from spatialfair_core.ui import controls, saved, session, state
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import Subject

KIND = "Gerrymander"
PARTS, BALANCE, COMPACTNESS, UNITS = map(Choice, ("districts", "balance", "compactness", "units"))
MOST_BALANCE = 95

_TILES = "Small tiles"
_POINTS_A_DISTRICT, _LOOSE_BALANCE = 100, 20


@dataclass(frozen=True)
class SearchRequest:
    subject: Subject
    rules: Rules
    units: Partitioning | None
    question: Note

    def start(self) -> None:
        folder = session.workspace().new_search_folder(session.scene_key())

        def work(on_progress: OnProgress, stop: threading.Event) -> None:
            auditor, rules = self.subject.auditor, self.rules
            search_borders(
                auditor, rules, folder, units=self.units, on_progress=on_progress, stop=stop
            )

        searches().start(KIND, folder, self.question, work)

    def adopt(self, source: Path) -> None:
        """Keep a search that was made elsewhere for this very question."""
        folder = session.workspace().new_search_folder(session.scene_key())
        searches().begin(folder, self.question)
        shutil.copyfile(source / SEARCH, folder / SEARCH)
        st.rerun()


def searches() -> saved.Results:
    folders = session.workspace().search_folders(session.scene_key())
    return saved.Results("search", folders, SEARCH, _describe)


def search_form(subject: Subject) -> SearchRequest:
    areas = {n: each for n, each in session.shelf().by_name().items() if not isinstance(each, Grid)}
    usual = Rules()
    # Each district needs enough pixels, and a few hundred points have enough for only a few.
    parts = max(2, min(usual.parts, subject.auditor.scored.pixels // _POINTS_A_DISTRICT))
    with state.recording() as choices:
        rules = Rules(
            parts=controls.number(
                PARTS, "Districts", 2, MAX_PARTS, parts, help="How many districts a plan has."
            ),
            balance=controls.slider(
                BALANCE,
                "Balance",
                1,
                MOST_BALANCE,
                round(100 * usual.balance) if parts == usual.parts else _LOOSE_BALANCE,
                format="±%d%%",
                help="How far a district's pixels may stray from an equal share.",
            )
            / 100,
            compactness=controls.slider(
                COMPACTNESS,
                "Compactness",
                0.0,
                1.0,
                usual.compactness,
                step=0.1,
                help="0 allows any shape. 1 allows borders no longer than a neutral plan's.",
            ),
        )
        explanation = "Upload units, such as counties, on the Partitionings page."
        source = controls.select(UNITS, "Built from", [_TILES, *areas], help=explanation)
    units = areas.get(source)
    words = f"{subject.words} · {rules.parts} districts, ±{rules.balance:.0%}"
    basis = fingerprint(subject.basis, units and saved.borders_basis(units))
    question = Note(
        "", subject.choices | choices, words + (f", from {source}" if units else ""), basis
    )
    return SearchRequest(subject, rules, units, question)


def _describe(folder: Path) -> str:
    return "stopped" if open_search(folder).stopped else ""
