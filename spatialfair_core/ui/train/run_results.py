"""A finished run's findings and downloads."""

import streamlit as st

from spatialfair_core.runs import run as files
from spatialfair_core.runs.findings import run_findings as findings
from spatialfair_core.runs.findings.score_tables import partition_rows
from spatialfair_core.runs.run import Run
from spatialfair_core.runs.sharing import pack_run
from spatialfair_core.ui import session, widgets
from spatialfair_core.ui.train.new_image import apply_form
from spatialfair_core.ui.train.run_changes import changed_pixels

_DOWNLOADS = {
    files.PREDICTION: "Prediction (GeoTIFF)",
    files.BASE_MAP: "Base model's prediction",
    files.SCORES: "Scores (CSV)",
    files.RECORD: "Settings and history (JSON)",
    files.WEIGHTS: "Weights",
}


def run_finding(run: Run) -> None:
    session.finding(findings.headline(run))
    if run.record.notice:
        st.warning(run.record.notice)
    st.caption(session.literal(" ".join(findings.caveats(run))))


def run_details(run: Run) -> None:
    key = f"changes-{run.folder}"
    box = st.expander("Which pixels changed", bool(run.plan.relabel), key=key, on_change="rerun")
    if box.open:
        with box:
            changed_pixels(run)
    st.subheader("Final scores, on test pixels")
    st.caption("Test pixels played no part in training, or in choosing the model.")
    scores = run.record.scores
    rows = [
        row for part in (scores.protected, scores.target) if part for row in partition_rows(part)
    ]
    titles = {
        "partitioning": "Partitioning",
        "partition": "Partition, worst served first",
        "pixels": st.column_config.NumberColumn("Test pixels", format="localized"),
        "base": "Base model",
        "model": "This model",
        "change": "Change",
    }
    rows.sort(key=lambda row: (row["model"] is None, row["model"]))
    widgets.score_table(rows, titles, in_points=("base", "model", "change"))
    prefix = f"{'demonstration-' if run.record.notice else ''}{run.record.scene.name}"
    with st.container(horizontal=True):
        for name, label in _DOWNLOADS.items():
            file_name = session.file_name(prefix, f"-{name}")
            st.download_button(label, (run.folder / name).read_bytes, file_name, on_click="ignore")
        whole = session.file_name(prefix, "-run.zip")
        st.download_button("The whole run (zip)", lambda: pack_run(run), whole, on_click="ignore")
    with st.expander("Apply this model to a new image"):
        apply_form(run)
