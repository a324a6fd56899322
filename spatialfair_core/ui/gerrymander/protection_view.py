"""Which partitionings to protect, so as to leave the least room for bias."""

import threading

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.io.border_files import read_borders
from spatialfair_core.jobs.progress import OnProgress
from spatialfair_core.names import distinct_names
from spatialfair_core.store.recommendation import (
    ATTACK_TARGET,
    RECOMMENDATION,
    RECOMMENDATION_JSON,
)
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import downloads, session, widgets
from spatialfair_core.ui.job_controls import show_failure, watch_until_done

_KIND = "recommendation"


def recommend(auditor: Auditor) -> str:
    scene, shelf, job = session.trainable_scene(), session.shelf(), session.job(_KIND)
    folder = shelf.folder / "recommendation"
    st.markdown(
        "A search finds the borders under which a model looks worst. They are protected, the "
        "model is trained again, and this repeats. Then the set is attacked, beside as many grids."
    )
    if job and job.active:
        watch_until_done(job)
    else:
        show_failure(job)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            count = st.number_input(
                "Plans in the set", 1, 6, 3, width=160, help="How many partitionings to recommend."
            )
            started = st.button("Recommend", type="primary", disabled=session.busy())
            st.caption("About a minute on the samples.")
        if started:

            def work(on_progress: OnProgress, stop: threading.Event) -> None:
                # torch loads off the page's thread
                from spatialfair_core.jobs import recommendation

                settings = Settings(score=auditor.score_name)
                recommendation.recommend(
                    scene,
                    folder,
                    settings,
                    count=count,
                    overwrite=True,
                    on_progress=on_progress,
                    stop=stop,
                )

            session.start_job(_KIND, work)
            st.rerun()
    if not (folder / RECOMMENDATION).exists():
        return (
            "Which few partitionings, once protected, leave the least room to hide bias? Press "
            "Recommend."
        )

    result = RECOMMENDATION_JSON.read(folder / RECOMMENDATION)
    titles = {
        "protection": "Protected",
        "searched": "Gap that a fresh search finds",
        "hidden": f"Gap that an attacker reaches on {ATTACK_TARGET}",
        "before": "Audited gap, before",
        "after": "After the attack",
    }
    rows = []
    for each in result.protections:
        cells = each.protection, each.searched, each.hidden, *(each.audited or (None, None))
        rows.append(dict(zip(titles, cells, strict=True)))
    widgets.score_table(rows, titles, list(titles)[1:])
    st.caption("Average gaps in points, on test pixels. Lower leaves less room.")
    downloads.table_button(rows, "protection")
    if st.button("Keep the set as a partitioning"):
        name = distinct_names([*shelf.entries(), "Recommended set"])[-1]
        plans = [
            read_borders(folder / file, scene.frame, f"{name} {n}")
            for n, file in enumerate(result.plans, 1)
        ]
        st.toast(
            f"Kept as “{shelf.keep(name, plans)}”. Choose it under Protect, on the Train page."
        )
    return result.headline
