"""How often the safety test certifies a population that lies just past the limit.

python -m benchmarks.validity
"""

from concurrent.futures import ProcessPoolExecutor

from scipy.stats import binomtest

from benchmarks.harness import print_table
from spatialfair_core.shift.constraints import CONSTRAINTS
from tests.borderline_populations import DELTA, SHAPES, map_trial, passes, table_trial

TRIALS = 1000
MAPS = {"Pixels": 1, "Blocks of 8": 8, "Blocks of 16": 16}
BLURS = (0, 3, 8)


def of_table(constraint: str, shape: str) -> int:
    return passes(table_trial(SHAPES[shape], constraint), TRIALS)


def of_map(block_size: int, blur: float) -> int:
    return passes(map_trial(block_size, blur), TRIALS)


def cell(count: int) -> str:
    too_many = binomtest(count, TRIALS, DELTA, alternative="greater").pvalue <= 0.01
    return f"{count / TRIALS:.1%}" + " (above δ)" * bool(too_many)


def main() -> None:
    with ProcessPoolExecutor() as pool:
        tables = {
            c: [pool.submit(of_table, c, shape) for shape in SHAPES] for c in (*CONSTRAINTS, "own")
        }
        maps = {
            name: [pool.submit(of_map, size, blur) for blur in BLURS] for name, size in MAPS.items()
        }
        for header, jobs in (
            (["Constraint", *SHAPES], tables),
            (["Map split by", *(f"Blur {b}" for b in BLURS)], maps),
        ):
            print_table(
                header, [[name, *(cell(job.result()) for job in row)] for name, row in jobs.items()]
            )


if __name__ == "__main__":
    main()
