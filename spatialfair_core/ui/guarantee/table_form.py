"""The question that is asked of a table."""

import functools
from typing import Any

import numpy as np
import streamlit as st

from spatialfair_core.guarantees.adult import ADULT_DESCRIPTION, ADULT_QUESTION, load_adult
from spatialfair_core.guarantees.constraints import CONSTRAINTS
from spatialfair_core.guarantees.identifiers import is_identifier
from spatialfair_core.guarantees.problem import MAX_GROUPS, Problem, Question
from spatialfair_core.guarantees.target import has_many_numbers
from spatialfair_core.io.tables import MAX_BYTES, Column, Table, read_table
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.file_inputs import uploaded_files, uploads_of
from spatialfair_core.ui.guarantee import certificates
from spatialfair_core.ui.state import Choice

TABLE = Choice("table", shared=True)

_PENALTIES = {"adapt": "Adapted to the gap", "grid": "The best of a grid", "fixed": "Fixed"}
_MODELS = {"linear": "Linear", "mlp": "Small neural network"}
_COMPARISONS = {"≥": "At least", ">": "Over", "≤": "At most", "<": "Under", "=": "Exactly"}
_COLUMNS = {
    "label": ("Predict", "The outcome that the model guesses."),
    "group": ("Be fair across", "Any column, such as race or district."),
    "shift": ("When the mix changes in", "The column whose shares will differ in future."),
}

_read = functools.lru_cache(maxsize=4)(read_table)


def choice_for(table: Table, name: str, *about: str) -> Choice:
    """Tables with the same columns share their answers, so a corrected file asks nothing anew."""
    return Choice(name, shared=True).of(_columns_key(table), *about)


def choose_table() -> Table:
    explanation, label = (
        "One row a person or case, under a header.",
        "Your own table, as CSV or Excel",
    )
    files = uploaded_files(TABLE, label, explanation, one=True, most_mb=MAX_BYTES // 10**6)
    table = _read(files[0]) if files else load_adult()
    about = f"The Adult sample: {ADULT_DESCRIPTION}" if table.sample else f"{len(table):,} rows."
    st.caption(session.literal(about))
    return table


def ask(table: Table) -> Question | str:
    """The question or, while it is not whole, what is still missing."""
    usual, names = ADULT_QUESTION if table.sample else None, [each.name for each in table.columns]
    chosen: dict[str, Any] = {}
    beside = {}
    for field, (title, why) in _COLUMNS.items():
        left, beside[field] = st.columns(2)
        with left:
            choice, default = choice_for(table, field), getattr(usual, field, None)
            chosen[field] = controls.select(choice, title, names, default, help=why)
    if not all(chosen.values()):
        return "Choose what to predict, the groups, and the column whose mix will change."
    label, group, shift = chosen.values()
    with beside["label"]:
        chosen["positive"] = _positive(table, table[label])
    with beside["group"]:
        chosen["groups"] = controls.multiselect(
            choice_for(table, "groups", group),
            "Groups",
            table[group].levels[: MAX_GROUPS + 1],
            list(usual.groups) if usual and group == usual.group else [],
            placeholder="All",
            help="The groups to compare.",
        )
    shares = st.container()
    unused, constraint = st.columns(2)
    with unused:
        chosen |= _features(table, [n for n in names if n not in (label, group, shift)], usual)
    if chosen["positive"] is None:
        return f"Give the threshold at which {label} counts as a yes."
    box = Problem.pose(table, Question(**chosen)).box
    mix = usual.mix if usual and shift == usual.shift else {}
    with beside["shift"]:
        changing = choice_for(table, "changing", shift)
        chosen["mix"] = certificates.mix_form(changing, box.names, box.current, mix, shares)
    with constraint:
        chosen["constraint"] = controls.select(
            choice_for(table, "constraint"),
            "Fair means",
            {key: each.name.capitalize() for key, each in CONSTRAINTS.items()},
            help="\n".join(f"- **{each.name}:** {each.meaning}" for each in CONSTRAINTS.values()),
        )
    usual_gap = Question(**chosen).tolerance
    with layout.row():
        chosen["epsilon"], chosen["delta"] = certificates.tolerances(
            choice_for(table, "gap-allowed", str(usual_gap)), choice_for(table, "risk"), usual_gap
        )
        with st.popover("More settings"):
            return Question(**chosen, **_expert_settings(table))


def _columns_key(table: Table) -> str:
    return "sample" if table.sample else fingerprint([each.name for each in table.columns])[:8]


def _features(table: Table, features: list[str], usual: Question | None) -> dict[str, list[str]]:
    identifiers = [each.name for each in table.columns if is_identifier(each)]
    unused = controls.multiselect(
        choice_for(table, "unused"),
        "Columns not to use",
        [each.name for each in table.columns],
        [*identifiers, *(name for name in features if usual and name in usual.drop)],
        placeholder="None",
        help="Leave out anything that gives the outcome away, as row numbers and codes can.",
    )
    return {
        "drop": [name for name in features if name in unused and name not in identifiers],
        "keep": [name for name in features if name in identifiers and name not in unused],
    }


def _positive(table: Table, label: Column) -> str | None:
    """None while a threshold is awaited."""
    choice, explanation = choice_for(table, "yes", label.name), "What counts as the good outcome."
    if not has_many_numbers(label):
        outcomes = label.levels[: MAX_GROUPS + 1]
        return controls.select(choice, "Yes means", outcomes, outcomes[-1], help=explanation)
    low, high = float(np.nanmin(label.numbers)), float(np.nanmax(label.numbers))
    with layout.row():
        sign = controls.select(choice, "Yes means", _COMPARISONS, help=explanation)
        threshold = controls.number(
            choice_for(table, "threshold", label.name),
            "Threshold",
            low,
            high,
            None,
            format="%g",
            help=f"Its values run from {low:g} to {high:g}.",
        )
    return None if threshold is None else f"{sign}{threshold}"


def _expert_settings(table: Table) -> dict[str, Any]:
    model = controls.select(
        choice_for(table, "classifier"), "Model", _MODELS, help="The kind of classifier."
    )
    explanation = "The weight of unfairness against error."
    penalty = controls.select(
        choice_for(table, "penalty"), "Penalty λ", _PENALTIES, help=explanation
    )
    if penalty == "fixed":
        weight = choice_for(table, "lambda")
        penalty = controls.number(weight, "λ", 0.0, 100.0, 1.0, help="0 ignores fairness.")
    seed = controls.number(choice_for(table, "seed"), "Seed", 0, 2**31, 0, help=controls.SEED_HELP)
    return {"model": model, "penalty": penalty, "seed": seed}


def preset(table: Table, question: Question) -> dict[Choice, Any]:
    """The choices that put a question with the usual settings, and no shift, in the form."""
    usual = ("constraint", "risk", "classifier", "penalty", "seed", "unused")
    return {
        uploads_of(TABLE): [],
        **{choice_for(table, field): getattr(question, field) for field in _COLUMNS},
        **dict.fromkeys(choice_for(table, name) for name in usual),
        choice_for(table, "yes", question.label): question.positive,
        choice_for(table, "groups", question.group): list(question.groups),
        choice_for(table, "changing", question.shift): [],
        choice_for(table, "gap-allowed", str(question.tolerance)): None,
    }
