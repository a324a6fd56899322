"""How often a fair map is called unfair, a biased one is caught, and an interval holds the truth.

python -m benchmarks.false_alarms
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import spatialfair_core as sf
from benchmarks.harness import print_table
from spatialfair_core.audit.chance import p_values
from spatialfair_core.data.observations import MASKED
from spatialfair_core.metrics.families import LEVEL
from tests.support.audit_trials import SIDES, Trial, audit_trial, coverage, share
from tests.support.simulated_errors import RARE, MeasuredSimulation, Simulation, clumped_map

SCENES = 300
SHUFFLES = 19
ONE_CLASS = f"class:{RARE}"
Case = tuple[str, dict[str, Any]]
FAIR: dict[str, Case] = {
    **{f"Blur {blur}": ("f1", {"blur": blur}) for blur in (0, 2, 4, 8, 16)},
    "Blurs 1 and 8 together": ("f1", {"blur": 1, "wide_blur": 8}),
    "Ragged": ("f1", {"blur": 4, "sample": "ragged"}),
    "1% wrong": ("f1", {"blur": 2, "rate": 0.01}),
    "Accuracy": ("accuracy", {"blur": 2}),
    "Macro F1": ("macro", {"blur": 2}),
    "Macro F1, a class of 0.5%": ("macro", {"blur": 2, "rare": 0.005}),
    "F1 of one class": (ONE_CLASS, {"blur": 2}),
    "F1 of a class of 2%": (ONE_CLASS, {"blur": 2, "rare": 0.02}),
    "Mean IoU, a class of 0.5%": ("iou", {"blur": 2, "rare": 0.005}),
    "IoU of one class": (f"iou:{RARE}", {"blur": 2}),
    "User's accuracy of a class of 5%": (f"users:{RARE}", {"blur": 2, "rare": 0.05}),
    "Producer's accuracy of a class of 5%": (f"producers:{RARE}", {"blur": 2, "rare": 0.05}),
    "Mean absolute error": ("mae", {"blur": 2}),
    "The same, with heavy tails": ("mae", {"blur": 2, "freedom": 3}),
    "Fields": ("f1", {"blur": 2, "sample": "fields"}),
    "Points weighted by region": ("f1", {"blur": 2, "sample": "by region"}),
    "Points weighted by class": ("f1", {"rare": 0.05, "sample": "by class"}),
    "The same, F1 of its class of 5%": (ONE_CLASS, {"rare": 0.05, "sample": "by class"}),
}
BIASED: dict[str, Case] = {
    "+3 points, blur 0": ("f1", {"planted": 0.03}),
    "+10 points, blur 2": ("f1", {"blur": 2, "planted": 0.1}),
    "+20 points, blur 4": ("f1", {"blur": 4, "planted": 0.2}),
    "Errors a third larger, blur 2": ("mae", {"blur": 2, "planted": 1 / 3}),
}
GRIDS = [f"{side}x{side}" for side in SIDES]


def trial(case: Case, seed: int) -> Trial:
    score, options = case
    simulation = MeasuredSimulation if score == "mae" else Simulation
    return audit_trial(simulation(seed, **options), score)


def pixel_shuffle_alarm(seed: int) -> bool:
    scored, rng = clumped_map(seed, 2), np.random.default_rng(seed)
    valid = np.flatnonzero(scored.labels.values != MASKED)

    def m_fair(order: np.ndarray) -> float:
        maps = [
            replace(each, values=each.values.copy()) for each in (scored.labels, scored.prediction)
        ]
        for each in maps:
            each.values.flat[valid] = each.values.flat[order]
        shuffled = replace(scored, labels=maps[0], prediction=maps[1])
        return sf.Auditor(shuffled).audit("4x4", noise_floor=False).scores.m_fair or 0

    simulated = np.array([m_fair(rng.permutation(valid)) for _ in range(SHUFFLES)])
    return bool(p_values(m_fair(valid), simulated) <= LEVEL)


def row(name: str, trials: list[Trial]) -> list[str]:
    flags = ("picked_gap", "same_classes", "hot_spot")
    cells = [share(trials, "real_gap"), share(trials, "any_verdict")]
    cells += [share(trials, each) for each in flags]
    cells += [coverage(trials), share(trials, "whole_covered")]
    return [name, *map(percentages, cells)]


def percentages(shares: np.ndarray) -> str:
    return ", ".join("–" if np.isnan(each) else f"{100 * each:.1f}" for each in shares.flat)


def main() -> None:
    header = ["Average gap", "Any partition", "Least fair grid", "Same classes", "Hot spot"]
    header += ["Partitions' coverage", "The whole's"]
    contradictions = 0
    with ProcessPoolExecutor() as pool:
        for title, cases in (("Fair maps", FAIR), ("Biased maps", BIASED)):
            rows = []
            for name, case in cases.items():
                trials = list(pool.map(partial(trial, case), range(SCENES)))
                contradictions += sum(each.contradictions for each in trials)
                rows.append(row(name, trials))
            print_table([title, *header], rows)
        shuffled = np.mean(list(pool.map(pixel_shuffle_alarm, range(SCENES))))
    print(f"In percent. Three figures are for {', '.join(GRIDS)}.")
    print(f"Verdicts whose interval holds the overall score: {contradictions}")
    print(f"False alarms on 4x4 at blur 2, if pixels are shuffled: {shuffled:.0%}")


if __name__ == "__main__":
    main()
