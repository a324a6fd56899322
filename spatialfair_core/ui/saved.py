"""Saved results. Each is shown only under its question, and can be named, reopened and deleted."""

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.jobs.queue import Work
from spatialfair_core.names import distinct_names
from spatialfair_core.store.keys import fingerprint, time_of
from spatialfair_core.store.notes import NOTE, Note, read_note, rename, write_note
from spatialfair_core.ui import address, layout, session, state, widgets
from spatialfair_core.ui.state import Choice

_RESULT, _FOLLOWED, _HANDED_OVER = "result", "result-followed", "handed-over"


@dataclass(frozen=True)
class Results:
    """The results of one kind, newest first. A folder holds a whole one once it has its `marker`.

    `describe` says in a few words what a whole result found. `shared` ones belong to no scene.
    """

    noun: str
    folders: Sequence[Path]
    marker: str
    describe: Callable[[Path], str] = lambda folder: ""
    shared: bool = False

    def is_whole(self, folder: Path) -> bool:
        return (folder / self.marker).exists()

    def follow_link(self) -> None:
        """Put the question of the address's result in the form. Call it before that is drawn."""
        if (asked := address.given(_RESULT)) != st.session_state.get(_FOLLOWED):
            st.session_state[_FOLLOWED] = asked
            for folder in self.folders:
                if [folder.name] == asked:
                    self._open(folder, lambda values: state.restore(values, step=False))

    def answer_to(self, question: Note, notices: DeltaGenerator) -> Path | None:
        """The result that was opened under this question, or else its newest."""
        asked = question.identity
        name, under = self._opened.get([None, None])
        if name and under is None:  # it has just been opened, and this is the form that it gave
            self._opened.set([name, under := asked])
        opened = [each for each in self.folders if (each.name, under) == (name, asked)]
        answers = (each for each in self.folders if read_note(each).asks_the_same(question))
        folder = next(iter(opened), None) or next(answers, None)
        address.declare(_RESULT, [folder.name] if folder else [])
        if self.folders and not folder:
            notices.caption(f"What is saved answers other questions: see {self._heading} below.")
        if folder and not (own := read_note(folder)).asks_the_same(question):
            text = (
                f"This {self.noun} answers an earlier question ({own.words}), whose run, data or "
                "borders have changed or gone."
            )
            if not own.words:
                text = f"This {self.noun} has no stored question, so the controls may not show it."
            layout.notice(notices, text)
        return folder

    def begin(self, folder: Path, question: Note) -> None:
        """Record the question first, so that work which never ends is still accounted for."""
        write_note(folder, question)
        self._opened.set([None, None])

    def start(self, kind: str, folder: Path, question: Note, work: Work) -> None:
        """Begin a result in the background."""

        def answer(on_progress: OnProgress, stop: threading.Event) -> None:
            try:
                work(on_progress, stop)
            except InputError:
                if not self.is_whole(folder):  # the page says why, and there is nothing to list
                    (folder / NOTE).unlink(missing_ok=True)
                raise

        self.begin(folder, question)
        try:
            session.start_job(kind, answer, about=str(folder), needs=[folder])
        except InputError:
            (folder / NOTE).unlink()
            raise
        st.rerun()

    def menu(self, shown: Path | None, consequence: str = "") -> None:
        """The list of them all, and the actions on the one that is `shown`."""
        if not self.folders:
            return
        titles = dict(
            zip(self.folders, distinct_names(map(self._title, self.folders)), strict=True)
        )
        key = f"saved-{fingerprint(titles, shown)}"
        with layout.row():
            st.selectbox(
                f"{self._heading} ({len(titles)})",
                titles,
                list(titles).index(shown) if shown in titles else None,
                titles.__getitem__,
                key,
                help="Opening one puts its question back in the controls.",
                on_change=lambda: self._open(st.session_state[key], state.restore),
                placeholder="Open one",
            )
            if shown in titles:
                self._actions(shown, consequence)
        if shown in titles and (words := read_note(shown).words):
            st.caption(session.literal(f"Its question: {words}"))

    def _actions(self, folder: Path, consequence: str) -> None:
        with session.showing_errors():
            if name := widgets.rename_button(read_note(folder).name, folder.name):
                rename(folder, name)
                st.rerun()
            if widgets.delete_button(f"this {self.noun}", consequence, folder.name):
                session.workspace().delete_result(folder, self.marker)
                st.rerun()

    @property
    def _heading(self) -> str:
        return f"Saved {self.noun}{'es' if self.noun.endswith('h') else 's'}"

    @property
    def _opened(self) -> Choice:
        return Choice("opened", shared=self.shared, about=self.noun)

    def _open(self, folder: Path, restore: Callable[[dict], None]) -> None:
        link = {
            Choice(_RESULT, shared=self.shared).id: folder.name,
            self._opened.id: [folder.name, None],
        }
        restore(read_note(folder).choices | link)

    def _title(self, folder: Path) -> str:
        note, made = read_note(folder), time_of(folder.name)
        try:
            found = self.describe(folder) if self.is_whole(folder) else "not finished"
        except InputError:
            found = "cannot be opened"
        when = f"{made.astimezone():%d %b, %H:%M}" if made else ""
        return " · ".join(filter(None, (note.name or when, found, note.words)))


@functools.lru_cache(maxsize=32)
def borders_basis(borders: Partitioning) -> str:
    """Changes when the borders do, whatever they are called."""
    return fingerprint(shapely.get_coordinates(borders.shapes()), borders.partition_names)


def hand_over(what: object) -> None:
    """Leave something for the page that is about to open, to answer its question with."""
    st.session_state[_HANDED_OVER] = what


def handed_over() -> object:
    return st.session_state.pop(_HANDED_OVER, None)
