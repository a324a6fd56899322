"""Choosing what to protect: add the worst plan that a search finds, retrain, and repeat."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spatialfair_core.choices import GoalName
from spatialfair_core.data.scene import Scene
from spatialfair_core.districts.gerrymander import Found, Gerrymander, Rules
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.io.border_files import write_borders
from spatialfair_core.io.border_specs import Spec
from spatialfair_core.io.output_files import staged
from spatialfair_core.jobs.prediction import load_model
from spatialfair_core.jobs.progress import (
    CancelledError,
    OnProgress,
    Progress,
    cancelling,
    ignore_progress,
    part_of,
)
from spatialfair_core.jobs.study import Study, studying
from spatialfair_core.names import StrPath
from spatialfair_core.store.pending import STEPS, Pending, RecommendationRequest, inputs_of
from spatialfair_core.store.recommendation import (
    ATTACK_TARGET,
    RECOMMENDATION,
    RECOMMENDATION_JSON,
    Protection,
    Recommendation,
)
from spatialfair_core.store.run import Run
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.networks import Model
from spatialfair_core.training.settings import Settings

PLAIN_GRIDS = ("3x3", "2x4", "4x2", "2x3", "3x2", "5x2")


def recommend(
    scene: Scene,
    out: StrPath,
    settings: Settings = Settings(),  # noqa: B008 - frozen
    *,
    count: int = 3,
    rules: Rules = Rules(),  # noqa: B008 - frozen
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Recommendation | None:
    """Write `count` plans to protect, and how they hold up, into `out`. None if it was stopped.

    If the same request was stopped or interrupted in `out`, it goes on.
    """
    if not 1 <= count <= len(PLAIN_GRIDS):
        raise InputError(f"A recommended set has from 1 to {len(PLAIN_GRIDS)} plans.")
    if settings.method == "regional":
        raise InputError("A recommendation is for a model that is blind to place. Use steer.")
    settings = replace(settings, method="steer") if settings.method == "auto" else settings
    folder, names = Path(out).expanduser(), [f"plan-{n + 1}.geojson" for n in range(count)]
    inputs = inputs_of(scene)
    plain = RunConfig.resolve(scene.frame, scene.legend, replace(settings, goal="none"))
    pending = replace(
        Pending.of(folder, scene, inputs, plain), recommendation=RecommendationRequest(count, rules)
    )
    with studying(scene, inputs, folder, pending, [*names, RECOMMENDATION], overwrite) as study:
        trials = _Trials(study, settings, rules, 2 * count + 8, cancelling(on_progress, stop))
        try:
            base = current = trials.train("none", None)
            plans: list[Regions] = []
            for number in range(1, count + 1):
                plans.append(replace(trials.search(current).regions, name=f"Plan {number}"))
                current = trials.train("fair", plans)
            grids = PLAIN_GRIDS[:count]
            recommendation = Recommendation(
                tuple(names),
                base.assess(ATTACK_TARGET).base.m_fair,
                trials.room("Nothing", base, None),
                trials.room("The recommended plans", current, plans),
                trials.room(f"Grids {', '.join(grids)}", trials.train("fair", grids), grids),
            )
        except CancelledError:
            return None
        with staged(folder, last=RECOMMENDATION) as stage:
            for name, plan in zip(names, plans, strict=True):
                write_borders(stage / name, plan)
            (stage / RECOMMENDATION).write_bytes(RECOMMENDATION_JSON.encode(recommendation))
        study.end()
    return recommendation


class _Trials:
    """Trainings from one base model, and searches, as equal steps of one progress bar."""

    def __init__(
        self, study: Study, settings: Settings, rules: Rules, steps: int, on_progress: OnProgress
    ) -> None:
        self._study, self._settings, self._rules = study, settings, rules
        self._steps, self._on_progress = steps, on_progress
        self._step = itertools.count()
        self._base: Model | None = None

    def train(self, goal: GoalName, protect: Sequence[Spec] | None) -> Run:
        step, settings = next(self._step), replace(self._settings, goal=goal)
        run = self._study.run(
            f"{STEPS}/{step}",
            settings,
            protect=protect,
            target=ATTACK_TARGET if settings.attacks else None,
            base=self._base,
            on_progress=self._reporter(step, "Attacking" if settings.attacks else "Training"),
        )
        self._base = self._base or load_model(run, base=True)
        return run

    def search(self, run: Run) -> Found:
        step, settings = next(self._step), self._settings
        report = self._reporter(step, "Searching for the worst borders")
        gerrymander = Gerrymander(
            run.scored_map, self._rules, score=settings.score, seed=settings.seed + step
        )
        for found in gerrymander.search("unfairest"):
            report(Progress(found.progress, ""))
        return found

    def room(self, protection: str, defended: Run, protect: Sequence[Spec] | None) -> Protection:
        searched, attack = self.search(defended), self.train("hide" if protect else "bias", protect)
        target, audit = attack.record.scores.target, attack.scores
        assert target
        audited = (audit.base.m_fair, audit.model.m_fair) if protect else None
        return Protection(protection, searched.m_fair, target.model.m_fair, audited)

    def _reporter(self, step: int, stage: str) -> OnProgress:
        return part_of(self._on_progress, step, self._steps, stage)
