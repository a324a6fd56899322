"""The tour's runs, search and certificate. Each is made once, and shared by every visitor."""

import functools
import tempfile
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from spatialfair_core.data.block_sizes import LEAST_UNSEEN_SIDE
from spatialfair_core.data.samples import DEFAULT_SAMPLE, SAMPLES, cached_sample
from spatialfair_core.districts.gerrymander import Rules
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.guarantees.adult import ADULT_QUESTION, load_adult
from spatialfair_core.guarantees.guarantee import Guarantee
from spatialfair_core.io.border_specs import DEFAULT_SPEC
from spatialfair_core.jobs.border_search import search_borders
from spatialfair_core.jobs.progress import OnProgress, cancelling
from spatialfair_core.jobs.queue import TOUR_JOBS, Job, Work
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.store.run import RECORD, Run
from spatialfair_core.store.run_copies import copy_run, whole_run_in
from spatialfair_core.store.searches import SEARCH, Search, open_search
from spatialfair_core.store.shelf import built_in_entries
from spatialfair_core.store.workspace import Workspace
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.settings import Settings

SCENE, STATES = DEFAULT_SAMPLE, "States"
AUDITED, TARGET = ("2x1", "2x2", "3x3"), "4x4"
MARRIED = "Married-civ-spouse"
# With no mix, it is certified only for today's population.
QUESTION = replace(ADULT_QUESTION, group="sex", groups=(), shift="marital-status", mix={})

_SEARCH_EFFORT = 0.5


@functools.cache
def borders() -> dict[str, Partitioning]:
    entries = built_in_entries(cached_sample(SCENE).frame, tuple(SAMPLES[SCENE].borders.items()))
    return {each.name: each for entry in entries for each in entry.partitionings}


@dataclass(frozen=True)
class TourRun:
    settings: Settings
    protect: tuple[str, ...]
    target: str | None = None
    base_from: "TourRun | None" = None  # a run with the same split

    @functools.cached_property
    def config(self) -> RunConfig:
        scene, protect = cached_sample(SCENE), [borders().get(each, each) for each in self.protect]
        return RunConfig.resolve(scene.frame, scene.legend, self.settings, protect, self.target)

    def result(self) -> Run | None:
        folder = _folder_of(self, Workspace.default())
        return _whole_run(folder, (folder / RECORD).exists())

    def job(self) -> Job:
        return _started(self, self._train)

    def _train(self, on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.jobs.prediction import load_model  # torch loads off the page's thread
        from spatialfair_core.jobs.training import train

        if self.result():  # another job ended just as this one was asked for
            return
        earlier = self.base_from.result() if self.base_from else None
        with tempfile.TemporaryDirectory() as scratch:
            run = train(
                cached_sample(SCENE),
                scratch,
                self.settings,
                protect=self.config.protected,
                target=self.config.target,
                base=load_model(earlier, base=True) if earlier else None,
                on_progress=cancelling(on_progress, stop),
            )
            copy_run(run, _folder_of(self, Workspace.default()))
        _whole_run.cache_clear()


ORDINARY = TourRun(Settings(goal="none"), (STATES,))
BLIND = TourRun(Settings(method="steer", block_size=LEAST_UNSEEN_SIDE), (DEFAULT_SPEC, STATES))
REGIONAL = TourRun(Settings(block_size=LEAST_UNSEEN_SIDE), BLIND.protect, base_from=BLIND)
HIDDEN = TourRun(Settings(goal="hide"), AUDITED, TARGET, base_from=ORDINARY)


@dataclass(frozen=True)
class TourSearch:
    """Of the ORDINARY run's map."""

    parts: int

    @property
    def folder(self) -> Path:
        return _folder_of(ORDINARY, Workspace.default()) / f"search-{self.parts}"

    def result(self) -> Search | None:
        return open_search(self.folder) if (self.folder / SEARCH).exists() else None

    def job(self) -> Job:
        return _started(self, self._search)

    def _search(self, on_progress: OnProgress, stop: threading.Event) -> None:
        if (run := ORDINARY.result()) and not self.result():
            rules, report = Rules(parts=self.parts), cancelling(on_progress, stop)
            search_borders(
                run.auditor, rules, self.folder, effort=_SEARCH_EFFORT, on_progress=report
            )


@dataclass(eq=False)
class TourGuarantee:
    result: Guarantee | None = None

    def job(self) -> Job:
        return _started(self, self._certify)

    def _certify(self, on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.jobs.table_guarantee import certify  # imports torch

        with tempfile.TemporaryDirectory() as scratch:
            attempts = Attempts(Path(scratch))  # a lesson uses up none of the visitor's confidence
            self.result = certify(
                load_adult(), QUESTION, attempts=attempts, on_progress=on_progress, stop=stop
            )


GUARANTEE = TourGuarantee()


def _started(owner: object, work: Work) -> Job:
    """A job that failed is shown, and not tried again until its error is dismissed."""
    with _starting:
        job = TOUR_JOBS.of(owner)
        return (
            job if job and (job.active or job.error) else TOUR_JOBS.start(owner, "the tour", work)
        )


@functools.lru_cache(maxsize=8)
def _folder_of(run: TourRun, workspace: Workspace) -> Path:
    return workspace.replay_folder(SCENE, run.config)


@functools.lru_cache(maxsize=8)
def _whole_run(folder: Path, exists: bool) -> Run | None:
    return whole_run_in(folder) if exists else None


_starting = threading.Lock()
