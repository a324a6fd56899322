"""From a table to a model with a certificate, or to "no solution found"."""

import threading
from dataclasses import replace

import numpy as np
import pandas as pd

from spatialfair_core.guarantees.guarantee import Contender, Guarantee
from spatialfair_core.guarantees.problem import Problem, Question
from spatialfair_core.guarantees.selection import select_candidate
from spatialfair_core.io.tables import Table
from spatialfair_core.jobs.progress import OnProgress, Progress, ignore_progress
from spatialfair_core.jobs.table_certificate import as_table, planned_test, table_certificate
from spatialfair_core.names import StrPath
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.store.guarantee_files import free_folder, save_guarantee
from spatialfair_core.training.devices import single_threaded

ORDINARY = "Ordinary model"
SHIFT_BLIND = "Fair for today's mix"
CANDIDATE = "Fair for the future mix"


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
    `attempts` is where tests are recorded, by default the workspace; `certify_cost` says
    beforehand what this one spends. None is returned if `stop` was set, and the held-out rows are
    then untouched.
    """
    table, attempts = as_table(table), attempts or Attempts.kept_in()
    folder = None if out is None else free_folder(out, overwrite, table.path)
    problem = Problem.pose(table, question)
    test = planned_test(problem)
    risk, box = attempts.quote(test).risk, problem.box
    blind = replace(problem, box=replace(box, low=box.current, high=box.current))
    rivals = {SHIFT_BLIND: (blind, question.penalty), ORDINARY: (blind, 0.0)}
    # Where nothing shifts, the candidate and its blind rival are one.
    candidate = SHIFT_BLIND if np.allclose([box.low, box.high], box.current) else CANDIDATE
    plans = {candidate: (problem, question.penalty)} | (rivals if with_rivals else {})

    contenders, models = {}, {}
    with single_threaded():
        for number, (name, (posed, penalty)) in enumerate(plans.items()):
            curve, stage = [], f"Training: {name}"
            for step in select_candidate(posed, penalty, risk):
                curve.append((step.progress, step.accuracy, step.gap))
                contenders[name], models[name] = Contender(name, tuple(curve)), step.best
                share = (number + step.progress) / len(plans)
                on_progress(Progress(0.95 * share, stage, contenders=tuple(contenders.values())))
                if stop and stop.is_set():
                    return None

    held_out, model = problem.parts[1], models[candidate]
    tallies = {
        name: problem.tally(held_out, each.predict(table, held_out))
        for name, each in models.items()
    }
    certificate = table_certificate(problem, model, tallies[candidate], attempts.spend(test))
    finished = (replace(each, tally=tallies[each.name].tolist()) for each in contenders.values())
    constraint = question.constraint if isinstance(question.constraint, str) else None
    certified = model if certificate.certified else None
    guarantee = Guarantee(certificate, problem.groups, tuple(finished), certified, constraint)
    if folder:
        is_held_out = np.isin(np.arange(len(table)), held_out)
        save_guarantee(folder, guarantee, np.column_stack([model.predict(table), is_held_out]))
    return guarantee
