"""How often the safety test certifies a population that lies just past the limit.

python -m benchmarks.validity
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

from scipy.stats import binomtest

from benchmarks.harness import print_table
from spatialfair_core.guarantees.constraints import CONSTRAINTS
from spatialfair_core.guarantees.retries import Cost
from spatialfair_core.guarantees.safety_test import SMALLEST_DELTA
from tests.support.borderline_populations import (
    DELTA,
    FORMULAS,
    FOUR_GROUPS,
    LAKES,
    LOPSIDED,
    SHAPES,
    lake_trial,
    map_trial,
    passes,
    passes_in_bulk,
    table_trial,
)

TRIALS, MANY_TRIALS = 1000, 500_000
SPLITS = {"Pixels": 1, "Blocks of 8": 8, "Blocks of 16": 16}
BLURS = {f"Blur {blur}": blur for blur in (0, 3, 8)}
TWO_GROUPS = {name: s for name, s in SHAPES.items() if len(s.groups) == 2} | {"lopsided": LOPSIDED}
RETRIES = {f"{count} tests": count for count in (2, 6, 20)}


def of_table(constraint: str, shape: str) -> str:
    return cell(passes(table_trial(SHAPES[shape], constraint), TRIALS))


def of_formula(formula: str, shape: str) -> str:
    return cell(passes(table_trial(FOUR_GROUPS[shape], formula), TRIALS))


def of_map(split: str, blur: str) -> str:
    return cell(passes(map_trial(SPLITS[split], BLURS[blur]), TRIALS))


def of_lake(lake: str, split: str) -> str:
    return cell(passes(lake_trial(LAKES[lake], SPLITS[split]), TRIALS))


def at_smallest_delta(shapes: dict, constraint: str, shape: str) -> str:
    count = passes_in_bulk(shapes[shape], constraint, SMALLEST_DELTA, MANY_TRIALS)
    return cell(count, MANY_TRIALS, SMALLEST_DELTA, digits=4)


def of_retries(constraint: str, retries: str) -> str:
    """No sample is counted as passing two of the tests, which is the worst case."""
    risks = (Cost(number + 1, DELTA).risk for number in range(RETRIES[retries]))
    trials = 20 * TRIALS
    return cell(sum(passes_in_bulk(SHAPES["plain"], constraint, r, trials) for r in risks), trials)


def cell(count: int, trials: int = TRIALS, delta: float = DELTA, digits: int = 1) -> str:
    share = f"{count / trials:.{digits}%}"
    too_many = binomtest(count, trials, delta, alternative="greater").pvalue <= 0.01
    return f"{share} (above δ)" if too_many else share


def show(
    pool: Executor,
    title: str,
    measure: Callable[[str, str], str],
    rows: Iterable[str],
    columns: Iterable[str],
) -> None:
    jobs = {row: [pool.submit(measure, row, column) for column in columns] for row in rows}
    cells = [[name, *(job.result() for job in row)] for name, row in jobs.items()]
    print_table([title, *columns], cells)


def main() -> None:
    constraints, formulas = [*CONSTRAINTS, "own"], [name for name in FORMULAS if name != "own"]
    smallest = f"at δ = {SMALLEST_DELTA:.2%}"
    with ProcessPoolExecutor() as pool:
        show(pool, "Constraint", of_table, constraints, SHAPES)
        show(pool, "Formula", of_formula, formulas, FOUR_GROUPS)
        of_two, of_four = (partial(at_smallest_delta, each) for each in (TWO_GROUPS, FOUR_GROUPS))
        show(pool, f"Constraint, {smallest}", of_two, constraints, TWO_GROUPS)
        show(pool, f"Formula, {smallest}", of_four, formulas, ["tied gaps", "one gap"])
        show(pool, "Retries", of_retries, ["demographic-parity", "disparate-impact"], RETRIES)
        show(pool, "Map split by", of_map, SPLITS, BLURS)
        show(pool, "Lake", of_lake, LAKES, SPLITS)


if __name__ == "__main__":
    main()
