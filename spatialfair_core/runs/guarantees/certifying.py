"""From a table to a model with a certificate, or to "no solution found"."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spatialfair_core.names import StrPath
from spatialfair_core.runs.guarantees.attempts import Attempts
from spatialfair_core.runs.guarantees.guarantee import (
    GUARANTEE_FILES,
    Contender,
    Guarantee,
    save_guarantee,
)
from spatialfair_core.runs.progress import OnProgress, Progress, ignore_progress
from spatialfair_core.runs.storage import check_free, fingerprint
from spatialfair_core.shift.certificate import Certificate
from spatialfair_core.shift.classifier import Classifier
from spatialfair_core.shift.constraints import Constraint
from spatialfair_core.shift.problem import Problem, Question, shifted_accuracy
from spatialfair_core.shift.safety_test import Outcome, safety_test
from spatialfair_core.shift.selection import select_candidate
from spatialfair_core.tables import MISSING, Table, read_table
from spatialfair_core.training.devices import single_threaded

ORDINARY, SHIFT_BLIND, CANDIDATE = (
    "Ordinary model",
    "Fair for today's mix",
    "Fair for the future mix",
)


def certify(
    table: StrPath | Table | pd.DataFrame,
    question: Question,
    out: StrPath | None = None,
    *,
    with_rivals: bool = False,
    attempts: Attempts | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    stop: threading.Event | None = None,
) -> Guarantee | None:
    """Split the rows, select a candidate on one part, and test it once on the other.

    `with_rivals` also trains an ordinary model and one that is fair but blind to the shift.
    `attempts` is where tests are recorded, by default the workspace. None is returned if `stop`
    was set, and the held-out rows are then untouched.
    """
    if out is not None:
        inputs = [] if isinstance(table, Table | pd.DataFrame) else [Path(table).expanduser()]
        check_free([Path(out).expanduser() / name for name in GUARANTEE_FILES], inputs, overwrite)
    if not isinstance(table, Table):
        table = Table.from_frame(table) if isinstance(table, pd.DataFrame) else read_table(table)
    problem = Problem.pose(table, question)
    blind = problem.without_shift()
    rivals = {SHIFT_BLIND: (blind, question.penalty), ORDINARY: (blind, 0.0)}
    candidate, box = CANDIDATE, problem.box
    if np.allclose([box.low, box.high], box.current):  # nothing shifts, so the two are one
        candidate = SHIFT_BLIND
    plans = {candidate: (problem, question.penalty)} | (rivals if with_rivals else {})

    contenders: dict[str, Contender] = {}
    models = {}
    with single_threaded():
        for number, (name, plan) in enumerate(plans.items()):
            contenders[name] = Contender(name)
            for step in select_candidate(*plan):
                contenders[name] = contenders[name].after(step.progress, step.accuracy, step.gap)
                models[name], share = step.best, (number + step.progress) / len(plans)
                on_progress(
                    Progress(
                        0.95 * share, f"Training: {name}", contenders=tuple(contenders.values())
                    )
                )
                if stop and stop.is_set():
                    return None

    held_out, model = problem.parts[1], models[candidate]
    tallies = {
        name: problem.tally(held_out, each.predict(table, held_out))
        for name, each in models.items()
    }
    certificate = _test(problem, model, tallies[candidate], attempts or Attempts.kept_in())
    finished = (replace(each, tally=tallies[each.name].tolist()) for each in contenders.values())
    constraint = question.constraint if isinstance(question.constraint, str) else None
    guarantee = Guarantee(
        certificate,
        problem.groups,
        tuple(finished),
        model if certificate.certified else None,
        constraint,
    )
    if out is not None:
        predictions = model.predict(table) if certificate.certified else None
        save_guarantee(Path(out).expanduser(), guarantee, predictions)
    return guarantee


def _test(
    problem: Problem, model: Classifier, tally: np.ndarray, attempts: Attempts
) -> Certificate:
    question, box = problem.question, problem.box
    outcome = safety_test(
        [problem.evidence(tally)], problem.gap, box, question.tolerance, question.delta
    )
    # Another seed, row order or choice of columns deals the same rows again: it is no fresh data.
    label = problem.table[question.label]
    data = fingerprint(label.name, np.bincount(label.codes - MISSING))
    attempt = fingerprint(tally, box.low, box.high, question.definition.name)
    same_answers = (
        np.stack([tally.sum(axis=3) * (answer == yes) for yes in (0, 1)], axis=3)
        for answer in (0, 1)
    )
    groups = (
        " and ".join(problem.groups)
        if len(problem.groups) == 2
        else f"{len(problem.groups)} groups"
    )
    return Certificate.of(
        outcome,
        box,
        attempts.record(data, attempt, question.delta),
        int(tally.sum()),
        "rows",
        epsilon=question.tolerance,
        accuracy=float(shifted_accuracy(tally, box.centre)),
        constant_accuracy=max(float(shifted_accuracy(each, box.centre)) for each in same_answers),
        subject=f"{model.predicts} in {problem.table.name}",
        claim=(
            f"{question.definition.meaning} ({question.definition.name}, for {groups} in "
            f"{question.group})"
        ),
        worst_case=_worst_case(problem, outcome),
        assumptions=(
            "The rows are an independent, random sample of today's population.",
            f"Only the shares of {question.shift} change: within each of its values, people stay "
            "alike.",
            "It does not cover other groups, other definitions of fairness, or mixes beyond "
            "those stated.",
        ),
        notes=(*problem.notes, *_feature_notes(problem, model)),
    )


def _worst_case(problem: Problem, outcome: Outcome) -> str:
    if not isinstance(problem.question.definition, Constraint):
        return problem.question.definition.name
    higher, lower = (
        problem.groups[at % len(problem.groups)] for at in problem.gap.slots[outcome.piece]
    )
    return f"{higher} above {lower}"


def _feature_notes(problem: Problem, model: Classifier) -> list[str]:
    used = {each.column: each for each in model.inputs}
    lists = {
        "Used as numbers": [name for name, each in used.items() if not each.levels],
        "Used as categories": [name for name, each in used.items() if each.levels],
        "Missing or unreadable numbers were flagged and set to the mean": [
            n for n, each in used.items() if each.flags_missing
        ],
        "Missing or rare values form a category of their own": [
            name
            for name, each in used.items()
            if each.levels
            and (
                len(each.levels) < len(problem.table[name].levels)
                or MISSING in problem.table[name].codes
            )
        ],
        "Not used, being constant or nearly unique": [
            c.name for c in problem.features if c.name not in used
        ],
    }
    return [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]
