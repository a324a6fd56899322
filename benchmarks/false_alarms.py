"""How often a fair map is called unfair at the 5% level, and a biased one is caught.

python -m benchmarks.false_alarms
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import spatialfair_core as sf
from benchmarks.harness import print_table
from spatialfair_core.audit.noise import LEVEL, p_values
from spatialfair_core.scenes.class_maps import MASKED
from tests.simulated_errors import clumped_map

SCENES = 200
GRIDS = ("2x2", "4x4", "8x8")
SHUFFLES = 19
CASES: dict[str, dict[str, Any]] = {
    **{f"Fair, blur {blur}": {"blur": blur} for blur in (0, 1, 2, 4, 8, 16)},
    "Fair, blur 4, ragged": {"blur": 4, "ragged": True},
    "+3 points, blur 0": {"blur": 0, "planted": 0.03},
    "+10 points, blur 2": {"blur": 2, "planted": 0.1},
    "+20 points, blur 4": {"blur": 4, "planted": 0.2},
}


def pixel_shuffle_alarm(scored: sf.ScoredMap, seed: int) -> bool:
    rng, valid = np.random.default_rng(seed), np.flatnonzero(scored.labels.classes != MASKED)

    def m_fair(order: np.ndarray) -> float:
        maps = [
            replace(each, classes=each.classes.copy())
            for each in (scored.labels, scored.prediction)
        ]
        for each in maps:
            each.classes.flat[valid] = each.classes.flat[order]
        shuffled = replace(scored, labels=maps[0], prediction=maps[1])
        return sf.Auditor(shuffled).audit("4x4", noise_floor=False).scores.m_fair or 0

    simulated = np.array([m_fair(rng.permutation(valid)) for _ in range(SHUFFLES)])
    return bool(p_values(m_fair(valid), simulated) <= LEVEL)


def alarms(case: dict[str, Any], seed: int) -> list[bool]:
    scored = clumped_map(seed, **case)
    auditor = sf.Auditor(scored, seed=seed)
    noise = auditor.audit(GRIDS).noise
    return [
        *((noise[grid].m_fair.p_value or 1) <= LEVEL for grid in GRIDS),
        np.nanmin(noise["4x4"].p_values) <= LEVEL,
        bool(auditor.hot_spots),
        pixel_shuffle_alarm(scored, seed),
    ]


def main() -> None:
    with ProcessPoolExecutor() as pool:
        rates = {
            name: np.mean([*pool.map(partial(alarms, case), range(SCENES))], axis=0)
            for name, case in CASES.items()
        }
    header = ["Errors", *GRIDS, "Any cell of 4x4", "Hot spot", "4x4, pixel shuffle"]
    print_table(header, [[name, *(f"{rate:.1%}" for rate in row)] for name, row in rates.items()])


if __name__ == "__main__":
    main()
