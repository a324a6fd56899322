"""The safety test of a table's model: its cost beforehand, and its certificate."""

import hashlib
from importlib.metadata import version

import numpy as np
import pandas as pd

from spatialfair_core.guarantees.certificate import Certificate
from spatialfair_core.guarantees.classifier import Classifier
from spatialfair_core.guarantees.constraints import Constraint
from spatialfair_core.guarantees.formulas import probe
from spatialfair_core.guarantees.problem import (
    Problem,
    Question,
    constant_accuracy,
    shifted_accuracy,
)
from spatialfair_core.guarantees.retries import Cost
from spatialfair_core.guarantees.safety_test import Outcome, safety_test
from spatialfair_core.io.tables import MISSING, Table, read_table
from spatialfair_core.names import StrPath
from spatialfair_core.store.attempts import Attempts, PlannedTest
from spatialfair_core.store.guarantee_files import MODEL_JSON
from spatialfair_core.store.keys import fingerprint


def certify_cost(
    table: StrPath | Table | pd.DataFrame, question: Question, *, attempts: Attempts | None = None
) -> Cost:
    """What `certify` would spend of the risk. Nothing is tested or recorded."""
    problem = Problem.pose(as_table(table), question)
    _ = problem.parts  # refuses a question that could not be tested
    return (attempts or Attempts.kept_in()).quote(planned_test(problem))


def as_table(table: StrPath | Table | pd.DataFrame) -> Table:
    if isinstance(table, Table):
        return table
    return Table.from_frame(table) if isinstance(table, pd.DataFrame) else read_table(table)


def planned_test(problem: Problem) -> PlannedTest:
    question, box = problem.question, problem.box
    # Another seed, row order or choice of columns deals the same rows again: it is no fresh data.
    label = problem.table[question.label]
    data = fingerprint(label.name, np.bincount(label.codes - MISSING))
    attempt = fingerprint(
        problem.cells,
        *(part for column in problem.features for part in (column.codes, column.numbers)),
        *(box.low.round(9), box.high.round(9)),
        question.definition.rates,
        probe(problem.gap, len(question.definition.rates) * len(problem.groups)).round(9),
        *(round(float(each), 9) for each in (question.tolerance, question.delta, question.seed)),
        *(question.model, question.penalty, version("spatialfair")),
    )
    return PlannedTest.of(data, attempt, question.delta, problem.table.sample)


def table_certificate(
    problem: Problem, model: Classifier, tally: np.ndarray, cost: Cost
) -> Certificate:
    """`tally` counts the model's answers on the held-out rows."""
    question, box, evidence = problem.question, problem.box, problem.evidence(tally)
    outcome = safety_test([evidence], problem.gap, box, question.tolerance, cost.risk)
    count = len(problem.groups)
    groups = " and ".join(problem.groups) if count == 2 else f"{count} groups"
    source = _source(problem)
    if outcome.certified:
        source["SHA-256 of model.json"] = hashlib.sha256(MODEL_JSON.encode(model)).hexdigest()
    return Certificate.of(
        outcome,
        box,
        cost,
        unit_count=int(tally.sum()),
        unit="rows",
        least_known=_least_known(problem, outcome, evidence.sampled[outcome.least_known]),
        epsilon=question.tolerance,
        accuracy=float(shifted_accuracy(tally, box.centre)),
        constant_accuracy=constant_accuracy(tally, box.centre),
        subject=f"{model.predicts} in {problem.table.name}",
        claim=(
            f"{question.definition.meaning} ({question.definition.name}, for {groups} in "
            f"{question.group})"
        ),
        worst_case=_worst_case(problem, outcome),
        assumptions=[
            "The rows are an independent, random sample of today's population.",
            f"Only the shares of {question.shift} change: within each of its values, people stay "
            "alike.",
            "It does not cover other groups, other definitions of fairness, or mixes beyond "
            "those stated.",
        ],
        notes=(*problem.notes, *_feature_notes(problem, model)),
        source=source,
    )


def _source(problem: Problem) -> dict[str, str]:
    table, question = problem.table, problem.question
    source = {
        "Table": f"{table.name}, {len(table):,} rows",
        "SHA-256 of the table": table.sha256,
        "Predicts": problem.target.text,
        "Groups": f"{', '.join(problem.groups)} in {question.group}",
        "What shifts": question.shift,
        "Columns dropped": ", ".join(question.drop),
        "Columns kept": ", ".join(question.keep),
        "Constraint": question.definition.name,
        "Model": question.model,
        "Penalty": str(question.penalty),
        "Seed": str(question.seed),
    }
    return {name: value for name, value in source.items() if value}


def _least_known(problem: Problem, outcome: Outcome, rows: np.ndarray) -> str:
    """`rows` are those of the least known rate, by stratum."""
    rate, group = divmod(outcome.least_known, len(problem.groups))
    which = problem.rows_counted_by(problem.question.definition.rates[rate])
    text = f"{problem.groups[group]}, with {rows.sum():,.0f} held-out {which}"
    thinnest = int((outcome.worst_mix**2 / rows.clip(min=1)).argmax())
    if outcome.worst_mix[thinnest] > 2 * problem.box.current[thinnest]:
        text += f", {rows[thinnest]:,.0f} of them in {problem.box.names[thinnest]}"
    return text


def _worst_case(problem: Problem, outcome: Outcome) -> str:
    if not isinstance(problem.question.definition, Constraint):
        return problem.question.definition.name
    higher, lower = (
        problem.groups[at % len(problem.groups)] for at in problem.gap.slots[outcome.piece]
    )
    return f"{higher} above {lower}"


def _feature_notes(problem: Problem, model: Classifier) -> list[str]:
    used = {each.column: each for each in model.inputs}
    levels = {name: len(each.levels) for name, each in used.items() if each.levels}
    table = problem.table
    lists = {
        "Used as numbers": [name for name in used if name not in levels],
        "Used as categories": list(levels),
        "Missing or unreadable numbers were flagged and set to the mean": [
            name for name, each in used.items() if each.flags_missing
        ],
        "Missing or rare values form a category of their own": [
            name
            for name, count in levels.items()
            if count < len(table[name].levels) or MISSING in table[name].codes
        ],
        "Not used, being constant or having only rare values": [
            c.name for c in problem.features if c.name not in used
        ],
    }
    return [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]
