"""One audit of a simulated map, set against what is true of it."""

from dataclasses import dataclass

import numpy as np

import spatialfair_core as sf
from tests.support.simulated_errors import MeasuredSimulation, Simulation

SIDES = (2, 4, 8)


@dataclass(frozen=True)
class Trial:
    """Each list has an entry for each grid of SIDES. `covered` and `scored` count partitions."""

    real_gap: list[bool]
    any_verdict: list[bool]
    covered: list[int]
    scored: list[int]
    picked_gap: bool
    same_classes: bool
    hot_spot: bool
    whole_covered: bool
    contradictions: int


def audit_trial(simulation: Simulation | MeasuredSimulation, score: str = "f1") -> Trial:
    auditor = sf.Auditor(simulation.scored, score, simulation.seed)
    audit = auditor.audit([f"{side}x{side}" for side in SIDES])
    result = audit.to_dict()
    real, flagged, covered, scored, contradictions = [], [], [], [], 0
    for side, grid in zip(SIDES, result["partitionings"], strict=True):
        truths = simulation.true_scores(score, side, side)
        pairs = zip(grid["partitions"], truths, strict=True)
        cells = [(cell, truth) for cell, truth in pairs if cell["value"] is not None]
        decided = [cell for cell, _ in cells if cell["verdict"] in ("worse", "better")]
        real.append((grid["p_value"] or 1) <= 0.05)
        flagged.append(bool(decided))
        covered.append(sum(cell["low"] <= truth <= cell["high"] for cell, truth in cells))
        scored.append(len(cells))
        for cell in decided:
            is_lower = (cell["verdict"] == "worse") != (score == "mae")
            contradictions += (cell["high" if is_lower else "low"] < grid["value"]) != is_lower
    (truth,) = simulation.true_scores(score, 1, 1)
    return Trial(
        real,
        flagged,
        covered,
        scored,
        picked_gap=any(each.m_fair.is_real for each in audit.among_all.noise.values()),
        same_classes=any(p.same_classes in ("worse", "better") for p in audit.partitions("4x4")),
        hot_spot=bool(auditor.hot_spots),
        whole_covered=bool(result["low"] <= truth <= result["high"]),
        contradictions=contradictions,
    )


def share(trials: list[Trial], figure: str) -> np.ndarray:
    """How often a figure was true, by grid where it is a list."""
    return np.mean([getattr(each, figure) for each in trials], axis=0)


def coverage(trials: list[Trial]) -> np.ndarray:
    """By grid, the share of intervals that held the truth. NaN where nothing was scored."""
    with np.errstate(invalid="ignore"):
        return share(trials, "covered") / share(trials, "scored")
