"""Several methods, seeds and values of α on one scene, and the record of how they did."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np

from spatialfair_core.choices import GOAL_TITLES, METHOD_TITLES
from spatialfair_core.errors import InputError
from spatialfair_core.io.csv_files import Row, with_notice
from spatialfair_core.metrics.assessment import Assessment
from spatialfair_core.metrics.units import points
from spatialfair_core.names import StrPath, listed
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.run import Run
from spatialfair_core.store.run_copies import whole_run_in
from spatialfair_core.training.settings import Settings

COMPARISON, COMPARISON_TABLE = "comparison.json", "comparison.csv"
BASE = "base"
TITLES: dict[str, str] = {BASE: "Base model", **{str(k): v for k, v in METHOD_TITLES.items()}}


@dataclass(frozen=True)
class Trial:
    """One model on test pixels. `protected` is each protected partitioning's m_fair."""

    method: str
    alpha: float | None
    seed: int
    folder: str
    overall: float | None
    m_fair: float | None
    shortfall: float | None
    worst: float | None
    target: float | None
    from_lowering: float
    protected: dict[str, float | None]

    @classmethod
    def of(cls, run: Run, *, base: bool = False) -> Self:
        settings, attack = run.record.settings, run.record.scores.target
        scores: Assessment = run.scores.base if base else run.scores.model
        return cls(
            method=BASE if base else run.config.method,
            alpha=None if base else settings.alpha,
            seed=settings.seed,
            folder=run.folder.name,
            overall=scores.overall,
            m_fair=scores.m_fair,
            shortfall=scores.shortfall,
            worst=scores.worst.score if scores.worst else None,
            target=run.config.target_figure(attack.base if base else attack.model)
            if attack
            else None,
            from_lowering=0 if base else run.scores.share_from_lowering,
            protected={each.name: each.m_fair for each in scores.partitionings},
        )


@dataclass(frozen=True)
class Aim:
    """The figure that a goal is judged by."""

    title: str
    of: Callable[[Trial], float | None]
    sign: int


@dataclass(frozen=True)
class Comparison:
    """The content of comparison.json. Within a seed, every method starts from one base model."""

    created: datetime
    scene: str
    score_title: str
    settings: Settings
    notice: str | None
    planned: int
    trials: tuple[Trial, ...]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(trial.method for trial in self.trials))

    @property
    def finished(self) -> int:
        return sum(trial.method != BASE for trial in self.trials)

    @property
    def alphas(self) -> list[float]:
        return sorted({trial.alpha for trial in self.trials if trial.alpha is not None})

    @property
    def seeds(self) -> list[int]:
        """Those that count: every method and α that has a run has finished them."""
        variants = {(trial.method, trial.alpha) for trial in self.trials}
        runs = Counter(trial.seed for trial in self.trials)
        return [seed for seed, count in runs.items() if count == len(variants)]

    @property
    def coverage(self) -> str:
        """How much of what was planned the figures rest on."""
        made = f"{self.finished} of {self.planned} runs have finished."
        if all(trial.seed in self.seeds for trial in self.trials):
            return made
        return f"{made} Only the seeds that every method has finished count: {listed(self.seeds)}."

    @property
    def title(self) -> str:
        when = f"{self.created.astimezone():%d %b %Y, %H:%M}"
        return f"{when} · {self.scene} · {GOAL_TITLES[self.settings.goal]}"

    @property
    def aim(self) -> Aim:
        settings = self.settings
        if settings.partition:
            return Aim(f"{self.score_title} in {settings.partition}", lambda t: t.target, -1)
        if settings.attacks:
            return Aim("Target's average gap", lambda t: t.target, 1)
        if settings.goal == "level":
            return Aim("Average gap", lambda t: t.m_fair, -1)
        return Aim("Shortfall", lambda t: t.shortfall, -1)

    def with_run(self, run: Run) -> Self:
        """One more run and, if it is the first of its seed, its base model."""
        seen = any(trial.seed == run.record.settings.seed for trial in self.trials)
        base = () if seen else (Trial.of(run, base=True),)
        return replace(self, trials=(*self.trials, *base, Trial.of(run)))

    def values(self, method: str, alpha: float, of: Callable[[Trial], float | None]) -> np.ndarray:
        """One for each of `seeds`, so that like is compared with like."""
        seeds = self.seeds
        matching = (t for t in self.trials if t.method == method and t.alpha in (None, alpha))
        return np.array([of(trial) for trial in matching if trial.seed in seeds], float)

    def ranked(self, alpha: float) -> list[str]:
        """The methods that have a run at this α, the best at the aim first."""
        aim, tried = self.aim, dict.fromkeys(t.method for t in self.trials if t.alpha == alpha)
        return sorted(tried, key=lambda m: -aim.sign * self.values(m, alpha, aim.of).mean())

    def headline(self, alpha: float) -> str:
        aim, ranked = self.aim, self.ranked(alpha)
        base, *means = (self.values(method, alpha, aim.of).mean() for method in (BASE, *ranked))
        results = [
            f"{points(mean)} with {TITLES[m]}" for m, mean in zip(ranked, means, strict=True)
        ]
        lowered = [
            TITLES[method]
            for method in ranked
            if self.values(method, alpha, lambda trial: trial.from_lowering).mean() > 0.5
        ]
        return (
            f"{aim.title} on test pixels, where {'higher' if aim.sign > 0 else 'lower'} is better: "
            f"{points(base)} points for the base model, then {'; '.join(results)}. Each method "
            f"could give up {100 * alpha:g} of 100 overall."
        ) + (f" Gaps closed mostly by lowering the best: {', '.join(lowered)}." if lowered else "")

    def runs_to_show(self, folder: Path) -> dict[str, Run]:
        """By method, of the first seed and the smallest α that still has runs in `folder`."""
        for seed, alpha in itertools.product(self.seeds, self.alphas):
            runs = {
                trial.method: run
                for trial in self.trials
                if (trial.seed, trial.alpha) == (seed, alpha)
                and (run := whole_run_in(folder / trial.folder))
            }
            if runs:
                return runs
        raise InputError(
            f"The runs in {folder} have been removed, and the maps need one. Their scores are "
            f"still in {COMPARISON_TABLE}."
        )

    def rows(self) -> list[Row]:
        rows = [{k: v for k, v in vars(each).items() if k != "protected"} for each in self.trials]
        return with_notice(rows, self.notice)


COMPARISON_JSON = Document(Comparison, [schemas.Comparison, schemas.Comparison2])


def open_comparison(folder: StrPath) -> Comparison:
    """Open the folder that `compare` wrote."""
    return COMPARISON_JSON.read(Path(folder).expanduser() / COMPARISON)
