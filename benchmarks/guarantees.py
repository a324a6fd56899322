"""Certified models on resampled Adult and UFRGS, beside the paper's test and fairlearn.

python -m benchmarks.guarantees --data FOLDER
"""

import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import spatialfair_core as sf
from benchmarks.harness import data_folder, print_table, timed
from benchmarks.shift_settings import Setting, settings
from spatialfair_core.guarantees.classifier import Input, encode
from spatialfair_core.guarantees.problem import Problem
from spatialfair_core.guarantees.selection import select_candidate
from spatialfair_core.io.tables import Table
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.training.devices import single_threaded

TRIALS = 100


def ours(setting: Setting, sample: Table, question: sf.Question) -> np.ndarray | None:
    with tempfile.TemporaryDirectory() as scratch:
        guarantee = sf.certify(sample, question, attempts=Attempts(Path(scratch)))
    return (
        guarantee.model.predict(setting.population.table) if guarantee and guarantee.model else None
    )


def point_estimate(setting: Setting, sample: Table, question: sf.Question) -> np.ndarray | None:
    """The paper's way: train against the gap itself, and pass if its estimate is within ε."""
    problem = Problem.pose(sample, question)
    with single_threaded():
        *_, last = select_candidate(problem, "adapt", question.delta, against_the_bound=False)
    test = problem.parts[1]
    evidence = problem.evidence(problem.tally(test, last.best.predict(sample, test)))

    def gaps(mixes: np.ndarray) -> np.ndarray:
        return problem.gap.estimate(evidence.limits(mixes, 0))

    passed = gaps(problem.box.worst(gaps)[None]).max() <= question.tolerance
    return last.best.predict(setting.population.table) if passed else None


def fairlearn(setting: Setting, sample: Table, question: sf.Question) -> np.ndarray | None:
    """On all rows, and blind to the shift, which it has no way to take."""
    problem, rows, table = (
        Problem.pose(sample, question),
        np.arange(len(sample)),
        setting.population.table,
    )
    inputs = tuple(filter(None, (Input.fit(column, rows) for column in problem.features)))
    # Its bound is on each group against the mean, so half of ε keeps two groups within ε.
    model = ExponentiatedGradient(
        LogisticRegression(), DemographicParity(difference_bound=question.tolerance / 2)
    )
    model.fit(
        encode(inputs, sample, rows),
        problem.cells % 2,
        sensitive_features=sample[question.group].codes,
    )
    return model.predict(encode(inputs, table, np.arange(len(table))), random_state=0)


METHODS = {"SpatialFair": ours, "Point-estimate test": point_estimate, "fairlearn": fairlearn}


def trial(data: Path | None, name: str, method: str, seed: int) -> list[float]:
    warnings.simplefilter("ignore")  # scikit-learn's notes on convergence
    setting = settings(data)[name]
    question = replace(setting.population.question, seed=seed)
    with threadpool_limits(1):
        predicted, seconds = timed(
            partial(METHODS[method], setting, setting.resample(seed), question)
        )
    if predicted is None:
        return [1, 0, np.nan, np.nan, seconds]
    gap, accuracy, constant = setting.truth(predicted)
    return [0, gap > question.tolerance, accuracy, constant, seconds]


def main() -> None:
    data, rows = data_folder(__doc__), []
    with ProcessPoolExecutor() as pool:
        for name in settings(data):
            for method in METHODS:
                results = np.array([*pool.map(partial(trial, data, name, method), range(TRIALS))])
                unsolved, violations, accuracy, constant, _ = np.nanmean(results, axis=0)
                shares = [
                    f"{unsolved:.0%}",
                    f"{violations:.0%}",
                    f"{accuracy:.3f}",
                    f"{constant:.3f}",
                ]
                rows.append([name, method, *shares, f"{np.median(results[:, -1]):.2f}"])
    print_table(
        ["Setting", "Method", "No solution", "Violations", "Accuracy", "Constant's", "s a fit"],
        rows,
    )


if __name__ == "__main__":
    main()
