"""The Guarantee page for a table."""

import functools
import threading
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.guarantees.adult import ADULT_DESCRIPTION, ADULT_QUESTION, load_adult
from spatialfair_core.guarantees.constraints import CONSTRAINTS
from spatialfair_core.guarantees.guarantee import Guarantee, Sweep
from spatialfair_core.guarantees.identifiers import is_identifier
from spatialfair_core.guarantees.problem import MAX_GROUPS, Problem, Question
from spatialfair_core.guarantees.target import has_many_numbers
from spatialfair_core.io.tables import MAX_BYTES, Column, Table, parse_table
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.jobs.table_certificate import certify_cost
from spatialfair_core.presentation.figures.guarantee_charts import sweep_curves, training_curves
from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.guarantee import certificates
from spatialfair_core.ui.job_controls import show_failure, watch_until_done

KIND = "Guarantee"
_TABLES = "tables"
_PENALTIES = {"adapt": "Adapted to the gap", "grid": "The best of a grid", "fixed": "Fixed"}
_COMPARISONS = {"≥": "At least", ">": "Over", "≤": "At most", "<": "Under", "=": "Exactly"}

_parse = functools.lru_cache(maxsize=2)(parse_table)


def table_view() -> str:
    job = session.job(KIND)
    if job and job.active:

        def curves() -> None:
            if job.progress.contenders:
                widgets.chart(training_curves(job.progress.contenders, float(job.about)), "live")

        watch_until_done(job, curves)
        return "A candidate is being chosen on 40% of the rows. The other 60% will test it, once."

    show_failure(job)
    folders = session.workspace().guarantee_folders(_TABLES)
    with (
        st.expander("The question", not folders, key=f"question-{len(folders)}"),
        session.showing_errors(),
    ):
        _question_form()
    if not folders:
        return (
            "A model that is fair today can be unfair once the population changes. Can one be "
            "guaranteed? Press “Train and test” to try the sample, or upload a table."
        )
    folder, guarantee = certificates.choose_saved(folders)
    _moving_mix(guarantee, folder.name)
    certificates.show(folder, guarantee)
    st.subheader("Training, with and without the penalty")
    widgets.chart(training_curves(guarantee.contenders, guarantee.certificate.epsilon), "trained")
    return guarantee.certificate.headline


def _question_form() -> None:
    file = st.file_uploader(
        "Your own table, as CSV or Excel",
        max_upload_size=MAX_BYTES // 10**6,
        help="One row a person or case, under a header.",
    )
    table = _parse(file.name, file.getvalue()) if file else load_adult()
    about = f"{len(table):,} rows." if file else f"The Adult sample: {ADULT_DESCRIPTION}"
    st.caption(session.literal(about))
    chosen = _columns(table, None if file else ADULT_QUESTION)
    if chosen is None:
        st.info("Choose what to predict, the groups, and the column whose mix will change.")
        return
    if chosen["positive"] is None:
        st.info(session.literal(f"Give the threshold at which {chosen['label']} counts as a yes."))
        return
    box = Problem.pose(table, Question(**chosen)).box
    usual = ADULT_QUESTION.mix if not file and chosen["shift"] == ADULT_QUESTION.shift else {}
    chosen["mix"] = certificates.mix_form(
        box.names, box.current, usual, f"{table.name}-{chosen['shift']}"
    )

    columns = st.columns([4, 2, 2, 3], vertical_alignment="bottom")
    chosen["constraint"] = columns[0].selectbox(
        "Fair means",
        CONSTRAINTS,
        format_func=lambda key: CONSTRAINTS[key].name.capitalize(),
        help="\n".join(f"- **{each.name}:** {each.meaning}" for each in CONSTRAINTS.values()),
    )
    chosen["epsilon"], chosen["delta"] = certificates.tolerances(
        columns[1], columns[2], Question(**chosen).tolerance
    )
    with columns[3].popover("Expert settings", width="stretch"):
        chosen["model"] = st.selectbox(
            "Model",
            ("linear", "mlp"),
            format_func={"linear": "Linear", "mlp": "Small neural network"}.__getitem__,
            help="The kind of classifier.",
        )
        mode = st.selectbox(
            "Penalty λ",
            _PENALTIES,
            format_func=_PENALTIES.__getitem__,
            help="The weight of unfairness against error.",
        )
        chosen["penalty"] = (
            st.number_input("λ", 0.0, 100.0, 1.0, help="0 ignores fairness.")
            if mode == "fixed"
            else mode
        )
        chosen["seed"] = st.number_input("Seed", 0, 2**31, 0, help=widgets.SEED_HELP)
    question = Question(**chosen)
    st.caption(certify_cost(table, question, attempts=session.workspace().attempts).text)
    if st.button("Train and test", type="primary", disabled=session.busy()):
        start_certifying(table, question)
        st.rerun()


def _columns(table: Table, usual: Question | None) -> dict[str, Any] | None:
    names = [column.name for column in table.columns]

    def column(place: DeltaGenerator, label: str, field: str, explanation: str) -> str | None:
        key = f"{field}-{table.name}"
        st.session_state.setdefault(key, getattr(usual, field, None))
        return place.selectbox(
            label, names, None, help=explanation, key=key, persist_state="session"
        )

    first, second = st.columns(3), st.columns(3)
    label = column(first[0], "Predict", "label", "The outcome that the model guesses.")
    group = column(first[1], "Be fair across", "group", "Any column, such as race or district.")
    shift = column(
        first[2],
        "When the mix changes in",
        "shift",
        "The column whose shares will differ in future.",
    )
    if not (label and group and shift):
        return None
    features = [name for name in names if name not in (label, group, shift)]
    identifiers = [name for name in features if is_identifier(table[name])]
    unused = second[2].multiselect(
        "Columns not to use",
        features,
        [name for name in features if name in identifiers or (usual and name in usual.drop)],
        placeholder="None",
        help="Leave out anything that gives the outcome away, as row numbers and codes can.",
        wrap=False,
    )
    return {
        **{"label": label, "group": group, "shift": shift},
        "positive": _positive(second[0], table[label]),
        "groups": second[1].multiselect(
            "Groups",
            table[group].levels[: MAX_GROUPS + 1],
            usual.groups if usual and group == usual.group else [],
            placeholder="All",
            help="The groups to compare.",
        ),
        "drop": [name for name in unused if name not in identifiers],
        "keep": [name for name in identifiers if name not in unused],
    }


def _positive(place: DeltaGenerator, label: Column) -> str | None:
    """None while a threshold is awaited."""
    explanation = "What counts as the good outcome."
    if not has_many_numbers(label):
        outcomes = label.levels[: MAX_GROUPS + 1]
        return place.selectbox("Yes means", outcomes, len(outcomes) - 1, help=explanation)
    left, right = place.columns(2)
    sign = left.selectbox(
        "Yes means", _COMPARISONS, format_func=_COMPARISONS.__getitem__, help=explanation
    )
    threshold = right.number_input(
        "Threshold",
        value=None,
        format="%g",
        key=f"threshold-{label.name}",
        help=f"Its values run from {np.nanmin(label.numbers):g} to {np.nanmax(label.numbers):g}.",
    )
    return None if threshold is None else f"{sign}{threshold}"


def preset(table: Table, question: Question) -> None:
    """Put the question's columns in the form."""
    fields = ("label", "group", "shift")
    st.session_state.update({f"{each}-{table.name}": getattr(question, each) for each in fields})


def start_certifying(table: Table, question: Question) -> None:
    workspace = session.workspace()

    def work(on_progress: OnProgress, stop: threading.Event) -> None:
        from spatialfair_core.jobs import table_guarantee  # torch loads off the page's thread

        folder = workspace.new_guarantee_folder(_TABLES)
        table_guarantee.certify(
            table,
            question,
            folder,
            with_rivals=True,
            attempts=workspace.attempts,
            on_progress=on_progress,
            stop=stop,
        )

    session.start_job(KIND, work, about=str(question.tolerance))


def _moving_mix(guarantee: Guarantee, key: str) -> None:
    certificate, strata = guarantee.certificate, guarantee.certificate.strata
    left, right = st.columns([1, 3])
    shifts = [(round(s.shift, 6), round(s.now - s.low, 6), s.now) for s in strata]
    moved = shifts.index(max(shifts))
    position = left.selectbox(
        "Move the share of",
        range(len(strata)),
        moved,
        lambda at: strata[at].name,
        f"moving-{key}",
        help="The others keep their proportions.",
    )
    percent = right.slider(
        "Its share of the population",
        0,
        100,
        round(100 * strata[position].worst),
        format="%d%%",
        key=f"share-{key}-{position}",
        help="See what each model would do in that population. Nothing is trained again.",
    )
    sweep = Sweep.of(guarantee, position)
    for column, name in zip(st.columns(len(sweep.gaps)), sweep.gaps, strict=True):
        gap = sweep.gaps[name][percent]
        within = "within the limit" if gap <= certificate.epsilon else "over the limit"
        column.metric(
            f"{name}: gap",
            f"{100 * gap:.1f}",
            f"{within}; accuracy {sweep.accuracies[name][percent]:.1%}",
            "off",
            delta_arrow="off",
        )
    widgets.chart(sweep_curves(sweep, certificate.epsilon, percent / 100), "sweep")
    st.caption(
        "Estimates on rows that no model saw. The test is of the first model, and covers only "
        "the shares in the green band: to widen it, unfold The question."
    )
