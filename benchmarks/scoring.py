"""Scoring 24 grids on a megapixel map, beside fairlearn and plain NumPy.

python -m benchmarks.scoring --data FOLDER
"""

from functools import partial, update_wrapper

import numpy as np
from fairlearn.metrics import MetricFrame
from sklearn.metrics import f1_score

import spatialfair_core as sf
from benchmarks.harness import SAMPLES, base_map, data_folder, print_table, timed
from spatialfair_core.data.observations import MASKED
from spatialfair_core.geometry.grids import grid_family
from spatialfair_core.metrics.class_scores import totals_of_confusion
from spatialfair_core.metrics.scores import parse_score
from tests.support.simulated_errors import clumped_map


def main() -> None:
    data = data_folder(__doc__)
    scored = base_map("crops", data) if data else clumped_map(0, 4, size=1024)
    # The peers are handed their flat arrays and zone numbers for free.
    rows, cols = np.nonzero(scored.labels.values != MASKED)
    truth, predicted = (
        m.values[rows, cols].astype(int) for m in (scored.labels, scored.prediction)
    )
    zones = [grid.zones(rows, cols).astype(int) for grid in grid_family(scored.frame, 5, 5)]
    size = len(scored.legend)

    def ours() -> np.ndarray:
        scores = sf.Auditor(scored).audit("upto:5x5", noise_floor=False).scores
        return np.concatenate([each.scores for each in scores.partitionings])

    def bincount() -> np.ndarray:
        pairs = truth * size + predicted
        tables = [np.bincount(z * size**2 + pairs, minlength=(z[-1] + 1) * size**2) for z in zones]
        return parse_score("f1", scored.legend)(
            totals_of_confusion(np.concatenate(tables).reshape(-1, size, size))
        )

    def fairlearn() -> np.ndarray:
        metric = update_wrapper(partial(f1_score, average="weighted"), f1_score)
        frames = (
            MetricFrame(metrics=metric, y_true=truth, y_pred=predicted, sensitive_features=z)
            for z in zones
        )
        return np.concatenate([frame.by_group for frame in frames])

    expected, our_seconds = timed(ours, 31)
    table = [["SpatialFair", f"{1000 * our_seconds:.1f}", "1"]]
    for name, peer, repeats in (
        ("One np.bincount a grid", bincount, 11),
        ("fairlearn MetricFrame", fairlearn, 1),
    ):
        scores, seconds = timed(peer, repeats)
        np.testing.assert_allclose(scores, expected)
        table.append([name, f"{1000 * seconds:,.0f}", f"{seconds / our_seconds:,.1f}"])
    print_table([f"24 grids, {scored.name}", "ms", "Times ours"], table)

    def whole_audit(scored: sf.ScoredMap) -> object:
        auditor = sf.Auditor(scored)
        return auditor.audit("upto:5x5"), auditor.hot_spots

    maps = [*(base_map(name, None) for name in SAMPLES), scored]
    table = [[each.name, f"{timed(partial(whole_audit, each), 3)[1]:.2f}"] for each in maps]
    print_table(["Audit with noise floors and hot spots", "s"], table)


if __name__ == "__main__":
    main()
