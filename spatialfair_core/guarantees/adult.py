"""The sample table: the Adult census data, with the question that the shift paper asks of it."""

import functools
import gzip
from dataclasses import replace

from spatialfair_core.guarantees.problem import Question
from spatialfair_core.io.tables import Table, parse_table
from spatialfair_core.locations import APP_ROOT

ADULT_DESCRIPTION = "48,842 people in the 1994 US census (Becker and Kohavi, UCI, CC BY 4.0)."
ADULT_QUESTION = Question(
    label="income",
    positive=">50K",
    group="race",
    groups=("Black", "White"),
    shift="sex",
    mix={"Female": 0.15},
    drop=("age", "fnlwgt", "education-num", "capital-gain", "capital-loss", "hours-per-week"),
)


@functools.cache
def load_adult() -> Table:
    """The Adult sample."""
    content = gzip.decompress((APP_ROOT / "sample_data/adult.csv.gz").read_bytes())
    return replace(parse_table("Adult", content), sample=True)
