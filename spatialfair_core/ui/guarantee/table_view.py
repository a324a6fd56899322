"""The Guarantee page for a table."""

import functools
import threading
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.guarantees.guarantee import Guarantee, Sweep
from spatialfair_core.guarantees.problem import Problem, Question
from spatialfair_core.io.tables import Table
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.jobs.queue import Job
from spatialfair_core.jobs.table_certificate import certify_cost
from spatialfair_core.names import counted
from spatialfair_core.presentation.figures import guarantee_charts as charts
from spatialfair_core.presentation.findings.guarantee_leads import certificate_lead, table_lead
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.store.notes import Note
from spatialfair_core.store.workspace import TABLES
from spatialfair_core.ui import controls, layout, saved, session, state, widgets
from spatialfair_core.ui.guarantee import certificates, table_form
from spatialfair_core.ui.job_controls import show_failure, watch_until_done
from spatialfair_core.ui.state import Choice

KIND = "Guarantee"
MOVING, SHARE = Choice("moving", shared=True), Choice("share", shared=True)


def table_view(screen: layout.Screen) -> None:
    (results := certificates.results(TABLES)).follow_link()
    left, form, actions = certificates.places(screen)
    picture, below = left.container(), left.container()
    job, handed, folder, problem = session.job(KIND), saved.handed_over(), None, None
    lead = Lead("The question cannot be asked as it stands. The reason is under it.")
    with actions, session.showing_errors():
        show_failure(job)
        with form, state.recording() as choices:
            table = table_form.choose_table()
            question = table_form.ask(table)
        note = Note("", choices, _words(table, question), table.sha256 or "")
        folder = results.answer_to(note, screen.notices)
        if isinstance(question, str):
            lead = Lead(question)
        else:
            lead = table_lead(problem := Problem.pose(table, question))
            attempts, busy = session.workspace().attempts, session.busy()
            pressed = st.button("Train and test", type="primary", disabled=busy)
            cost = certify_cost(table, question, attempts=attempts).text
            st.caption(session.literal(" ".join([cost, *problem.notes])))
            screen.notice(problem.giveaway)
            if pressed or (handed and not busy and not (folder and results.is_whole(folder))):
                new = session.workspace().new_guarantee_folder(TABLES)
                results.start(
                    KIND, new, note, functools.partial(_test, table, question, new, attempts)
                )

    if job and job.active:
        screen.lead(
            Lead(
                "A model is chosen on 40% of the rows. The other 60% will test it, once.",
                lead.figures,
            )
        )
        with picture:
            own = problem.question.tolerance if problem and job.about == str(folder) else None
            _watch(job, own)
        return
    with below:
        certificates.menu(results, folder)
    if folder and results.is_whole(folder):
        _show(screen, picture, folder)
        return
    if folder:
        screen.notice("The last test of this question was stopped, so it has no answer yet.")
    screen.lead(lead)
    if problem:
        with picture:
            title = f"How often {problem.target.text}, by {problem.question.group}"
            widgets.chart(charts.rate_bars(problem.yes_rates, title), "rates")


def _words(table: Table, question: Question | str) -> str:
    if isinstance(question, str):
        return ""
    parts = [
        f"{table.name}: {question.label} across {question.group}",
        certificates.mix_in_words(question.mix),
        question.definition.name,
        f"{counted(len(question.drop), 'column')} not used",
        f"{100 * question.tolerance:g} allowed",
    ]
    return " · ".join(parts)


def _test(
    table: Table,
    question: Question,
    folder: Path,
    attempts: Attempts,
    on_progress: OnProgress,
    stop: threading.Event,
) -> None:
    from spatialfair_core.jobs.table_guarantee import certify  # torch loads off the page's thread

    certify(
        table,
        question,
        folder,
        with_rivals=True,
        attempts=attempts,
        on_progress=on_progress,
        stop=stop,
    )


def _watch(job: Job, epsilon: float | None) -> None:
    """With no `epsilon`, the job is for another question than the page's."""

    def curves() -> None:
        if epsilon and job.progress.contenders:
            widgets.charts(charts.training_curves(job.progress.contenders, epsilon), "live")

    watch_until_done(job, curves)


def _show(screen: layout.Screen, picture: DeltaGenerator, folder: Path) -> None:
    guarantee = certificates.opened(folder)
    certificate = guarantee.certificate
    with picture:
        curves = st.container()
        sweep, percent = _moving_mix(guarantee)
    screen.lead(certificate_lead(certificate, sweep, percent))
    st.caption(
        "The curves are estimates on rows that no model saw. The test is of the first model, and "
        "covers only the shares in the green band: to widen it, change the question."
    )
    certificates.show(screen, folder)

    def training() -> None:
        widgets.charts(charts.training_curves(guarantee.contenders, certificate.epsilon), "trained")

    widgets.folded("Training, with and without the penalty", training)
    with curves:  # last, since drawing them holds up the browser
        widgets.charts(charts.sweep_curves(sweep, certificate.epsilon, percent / 100), "sweep")


def _moving_mix(guarantee: Guarantee) -> tuple[Sweep, int]:
    strata = {each.name: each for each in guarantee.certificate.strata}
    most = max(strata.values(), key=lambda s: (round(s.shift, 6), round(s.now - s.low, 6), s.now))
    with layout.row():
        explanation = "The others keep their proportions."
        name = controls.select(
            MOVING, "Move the share of", list(strata), most.name, help=explanation
        )
        percent = controls.slider(
            SHARE.of(name),
            "Its share of the population",
            0,
            100,
            round(100 * strata[name].worst),
            format="%d%%",
            help="See what each model would do in that population. Nothing is trained again.",
        )
    return Sweep.of(guarantee, list(strata).index(name)), percent
