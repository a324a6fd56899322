"""The subject that the pages share: a scene's run, one of its two models, a score, and borders."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.scores import parse_score, score_names
from spatialfair_core.names import capitalised, distinct_names
from spatialfair_core.presentation.findings.run_findings import run_title
from spatialfair_core.presentation.reports.glossary import meanings
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import read_note
from spatialfair_core.store.run import RECORD, Run, open_run
from spatialfair_core.ui import address, controls, layout, session, state
from spatialfair_core.ui.state import Choice

RUN, MODEL, SCORE = (Choice(name, linked=True) for name in ("run", "model", "score"))
BORDERS, VIEW = Choice("borders", linked=True), Choice("view", linked=True, shared=True)
SHOWN = Choice("shown", linked=True, plural=True)  # partitionings side by side
FINISHED, RIVAL = "map", "rival"  # the scene's own map as a run, and the other map as a model

SAVED = Choice("saved", linked=True, shared=True)  # the run on the Runs page, of any scene
_STARTED = Choice("started")
_SHORT_TITLE = 28


@dataclass(frozen=True)
class Subject:
    """The map that is audited. `choices` are those that selected it, and `words` say the same.

    `models` are it and any rival, the earlier first: a run's base model, or the first of two files.
    """

    auditor: Auditor
    run: Run | None
    models: tuple[ScoredMap, ...]
    choices: dict[str, Any]
    words: str

    @property
    def basis(self) -> str:
        """Changes when the map does. A run never changes, and a scene's files can."""
        workspace, key = session.workspace(), session.scene_key()
        return fingerprint(self.run.record.created if self.run else workspace.scene_digests(key))


def choose_subject(screen: layout.Screen) -> Subject | None:
    """The finished map that is open, or one of the scene's runs. None while there is none."""
    scene, folders = session.scene(), scene_runs()
    if isinstance(scene, Scene) and not folders:
        return None
    slot = screen.tools.container(width="content")
    own = {FINISHED: scene.name} if isinstance(scene, ScoredMap) else {}
    titles = own | run_titles(folders)
    with state.recording() as choices:
        key = _held(RUN, titles)
        run = None if key == FINISHED else _run_on(scene, session.workspace().root / key)
        scored = run.scored_map if run else scene
        assert isinstance(scored, ScoredMap)
        names = distinct_names([scored.name, scored.rival_name])[: 1 + bool(scored.rival)]
        models = dict(zip(("own", RIVAL), names, strict=False))
        both = (scored, session.swapped(scored)) if scored.rival else (scored,)
        if (model := MODEL.among(models, "own")) == RIVAL:
            scored = both[-1]
        usual = run.record.settings.score if run else None
        score = _score(scored.legend, usual)
    if run and score == usual:  # these may have simulated their fair worlds for the Train page
        auditor = run.base_auditor if model == RIVAL else run.auditor
    else:
        auditor = session.auditor(scored, score)
    parts = [short_title(run)] if run else []
    words = " · ".join([*parts, models[model][:_SHORT_TITLE], auditor.score.title])
    with slot.popover(session.literal(words), key="subject", help="Choose the map and the score."):
        explanation = "Each training or repair is kept as a run, and scored on its test pixels."
        controls.select(RUN, "Run" if run else "Map", titles, help=explanation, width=560)
        if scored.rival:
            controls.select(MODEL, "Model", models, help="Whose map to judge.")
        choose_score(scored.legend, usual)
    screen.notice(scored.origin.notice)
    return Subject(auditor, run, both[::-1] if run else both, choices, words)


def scene_runs() -> list[Path]:
    workspace, key = session.workspace(), session.scene_key()
    return workspace.run_folders(key) + workspace.compared_run_folders(key)


def choose_run(choice: Choice, label: str, titles: dict[str, str], **more: Any) -> Path:
    """Its folder."""
    _held(choice, titles)
    explanation = "Each training or repair is kept as a run. Those of comparisons are last."
    return session.workspace().root / controls.select(
        choice, label, titles, help=explanation, **more
    )


def choose_scene_run(scene: Scene, label: str, **more: Any) -> Run | None:
    """None while the scene has no run."""
    titles = run_titles(scene_runs())
    return _run_on(scene, choose_run(RUN, label, titles, **more)) if titles else None


def run_key(folder: Path) -> str:
    return folder.relative_to(session.workspace().root).as_posix()


def run_titles(folders: list[Path], *, with_scene: bool = False) -> dict[str, str]:
    """By `run_key`."""

    def title(folder: Path) -> str:
        compared = "in a comparison" if session.workspace().comparison_of(folder) else ""
        parts = read_note(folder).name, _title(folder, with_scene), compared
        return " · ".join(filter(None, parts))

    return dict(zip(map(run_key, folders), distinct_names(map(title, folders)), strict=True))


def await_run(folder: Path) -> None:
    """It becomes the scene's subject once it has finished, but never under a person's hands."""
    _STARTED.set(run_key(folder))
    address.change({RUN.name: [], MODEL.name: []})


def adopt_finished_run() -> None:
    if (key := _STARTED.get()) and (session.workspace().root / key / RECORD).exists():
        state.restore({RUN.id: key, SAVED.id: key, MODEL.id: "own", _STARTED.id: None}, step=False)


def choose_score(legend: Legend, usual: str | None = None, **more: Any) -> str:
    scores = {name: parse_score(name, legend) for name in score_names(legend)}
    titles = {name: capitalised(score.title) for name, score in scores.items()}
    terms = dict.fromkeys(term for score in scores.values() for term in score.terms)
    explanation = "\n".join(f"- **{term}:** {meanings()[term]}" for term in terms)
    return controls.select(SCORE, "Score", titles, _score(legend, usual), help=explanation, **more)


def choose_borders(
    available: dict[str, Partitioning],
    choice: Choice = BORDERS,
    usual: Partitioning | None = None,
    **more: Any,
) -> Partitioning:
    explanation = "Scores are shown for any borders. Add more on the Partitionings page."
    first = next((n for n, each in available.items() if each == usual), None)
    first = first or usual_borders(available).name
    return available[
        controls.select(choice, "Borders", list(available), first, help=explanation, **more)
    ]


def usual_borders(available: dict[str, Partitioning]) -> Partitioning:
    """Real places if there are any, and otherwise a middling grid."""
    if not available:
        raise InputError("This scene has no borders yet. Add some on the Partitionings page.")
    real = [p for p in available.values() if not (isinstance(p, Grid) or p.searched)]
    return real[-1] if real else available.get("4x4") or next(iter(available.values()))


def _held(choice: Choice, titles: dict[str, str]) -> str:
    choice.hold(key := choice.among(titles, next(iter(titles))))
    return key


def _score(legend: Legend, usual: str | None) -> str:
    names = score_names(legend)
    return SCORE.among(names, usual if usual in names else names[0])


def _run_on(scene: Scene | ScoredMap, folder: Path) -> Run:
    if (run := session.workspace().run(folder)).frame != scene.frame:
        raise InputError("The scene's files have changed since this run. Train a new one.")
    return run


def short_title(run: Run) -> str:
    name = read_note(run.folder).name[:_SHORT_TITLE]
    return name or f"Run of {run.record.created.astimezone():%d %b, %H:%M}"


@functools.lru_cache(maxsize=1000)
def _title(folder: Path, with_scene: bool) -> str:
    try:
        record = open_run(folder).record
        return f"{record.scene.name} · {run_title(record)}" if with_scene else run_title(record)
    except InputError:
        return f"{folder.name} (cannot be opened)"
