"""The Guarantee page for a run's map."""

import functools
from typing import Any

import streamlit as st

from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.jobs.map_guarantee import (
    MAP_EPSILON,
    certify_map,
    certify_map_cost,
    map_evidence,
)
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.guarantee_leads import certificate_lead
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.run_leads import model_lead
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import Note
from spatialfair_core.ui import controls, layout, saved, session, state, subjects
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.first_model import first_model
from spatialfair_core.ui.guarantee import certificates
from spatialfair_core.ui.scene_board import scene_board
from spatialfair_core.ui.score_maps import score_map
from spatialfair_core.ui.state import Choice

_CLASSES = "The mix of classes"
_SHIFTING, _CHANGING, _GAP, _RISK = map(Choice, ("shifting", "changing", "gap-allowed", "risk"))
_QUESTION = (
    "Will every district's accuracy stay close to the whole map's, once the land has changed?"
)

_evidence = functools.lru_cache(maxsize=8)(map_evidence)


def map_view(screen: layout.Screen) -> None:
    workspace, key = session.workspace(), session.scene_key()
    (results := certificates.results(key)).follow_link()
    if not subjects.scene_runs():
        if isinstance(session.scene(), ScoredMap):
            scene_board(
                screen,
                "A guarantee needs a run with test pixels. Repair this map on the Train page.",
            )
        else:
            first_model(screen)
        return
    picture, form, actions = certificates.places(screen)
    available = session.shelf().by_name()
    areas = [name for name, each in available.items() if not isinstance(each, Grid)]
    folder = None
    with state.recording() as choices:
        with screen.tools:
            scene = session.scene_to_improve()
            run = subjects.choose_scene_run(scene, "Run", label_visibility="collapsed", width=480)
        assert run
        with form:
            districts = subjects.choose_borders(available)
            explanation = "The shares of the classes, or of areas from the Partitionings page."
            shifting = controls.select(
                _SHIFTING, "What shifts", [_CLASSES, *areas], help=explanation
            )
        with form, session.showing_errors():
            found = _evidence(run, districts, strata := available.get(shifting))
            usual = {"Cropland": "+20%"} if "Cropland" in found.strata else {}
            mix = certificates.mix_form(
                _CHANGING.of(shifting), found.strata, found.shares, usual, form
            )
            with layout.row():
                epsilon, delta = certificates.tolerances(_GAP, _RISK, MAP_EPSILON)
            parts = subjects.short_title(run), districts.name, certificates.mix_in_words(mix)
            words = " · ".join([*parts, f"{100 * epsilon:g} allowed"])
            bases = [saved.borders_basis(each) for each in (districts, strata) if each]
            question = Note("", dict(choices), words, fingerprint(run.record.created, bases))
            folder = results.answer_to(question, screen.notices)
            test: dict[str, Any] = {"mix": mix, "strata": strata, "delta": delta}
            test["attempts"] = workspace.attempts
            with actions:
                if st.button("Test", type="primary"):
                    new = workspace.new_guarantee_folder(key)
                    certify_map(run, districts, new, epsilon=epsilon, **test)
                    results.begin(new, question)
                    st.rerun()
                st.caption(certify_map_cost(run, districts, **test).text)

    screen.notice(run.record.notice)
    auditor = session.auditor(run.scored_map, "accuracy")
    (scores,) = cached_audit(auditor, districts, noise_floor=False).scores.partitionings
    with picture:
        scale = Scale.around(scores.overall, scores.scores)
        score_map(
            "Accuracy today", run.labels, districts, scores, "accuracy", scale, "today", height=350
        )
        st.html(scale.legend("accuracy"))
    certificates.menu(results, folder)
    if folder and results.is_whole(folder):
        screen.lead(certificate_lead(certificates.opened(folder).certificate))
        certificates.show(screen, folder)
    else:
        screen.lead(
            Lead(
                f"{_QUESTION} Press Test.", model_lead("", scores, districts, auditor.score).figures
            )
        )
