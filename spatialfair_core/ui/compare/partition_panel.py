"""One partition up close."""

import functools

import numpy as np
import streamlit as st

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.partition_detail import PartitionDetail, partition_detail
from spatialfair_core.audit.results import Audit
from spatialfair_core.data.legend import Legend
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures import audit_charts, score_layers
from spatialfair_core.presentation.figures.map_images import error_key
from spatialfair_core.presentation.findings.audit_findings import partition_finding
from spatialfair_core.presentation.findings.wording import place
from spatialfair_core.ui import downloads, maps, session, widgets

_detail = functools.lru_cache(maxsize=8)(partition_detail)


def partition_panel(auditor: Auditor, audit: Audit, partitioning: Partitioning, index: int) -> None:
    scored, own = auditor.scored, audit.partitions(partitioning.name)[index]
    st.subheader(session.literal(place(own.name, partitioning.name)))
    st.markdown(session.literal(partition_finding(audit, partitioning.name, own)))
    if own.value is None:
        return
    detail = _detail(scored, auditor.score, partitioning, index) if len(scored.legend) else None
    st.caption(f"On {own.pixels:,} {audit.noun}.")
    left, right = st.columns(2)
    with left:
        maps.show_map(
            scored.frame,
            f"errors-{partitioning.name}-{index}",
            below=[maps.errors_url(auditor)],
            partitioning=partitioning,
            shading=score_layers.outline_only(partitioning),
            selected=index,
            focus=detail.extent if detail else partitioning.shapes()[index],
            height=380,
        )
        st.caption(session.literal(error_key(auditor.score)))
    if not detail:
        return
    with right:
        widgets.chart(audit_charts.confusion_heat_map(detail, scored.legend), "confusion")
    _class_table(
        detail, scored.legend, session.file_name(own.name, "-classes", audit.origin.notice)
    )
    if scored.labels.samples_the_map:
        st.caption("Areas are estimated from the sample, and scaled up to the mapped ground.")
    elif scored.is_sample:
        st.caption("Areas are estimated from test pixels, and scaled up to the labelled ground.")


def _class_table(detail: PartitionDetail, legend: Legend, stem: str) -> None:
    here, everywhere = (each.sum(axis=1) for each in (detail.confusion, detail.everywhere))
    columns = {
        "Share here, %": 100 * here / here.sum(),
        "Share overall, %": 100 * everywhere / everywhere.sum(),
        "Found here, %": np.where(here, 100 * ratio(detail.confusion.diagonal(), here), np.nan),
        "Found overall, %": 100 * ratio(detail.everywhere.diagonal(), everywhere),
        f"True {detail.area_unit}": detail.areas.sum(axis=1),
        f"Predicted minus true {detail.area_unit}": detail.area_errors,
    }
    present = np.flatnonzero(here + detail.confusion.sum(axis=0))
    rows = [
        {"Class": legend[k].name, **{title: values[k] for title, values in columns.items()}}
        for k in sorted(present.tolist(), key=lambda k: -here[k])
    ]
    formats = ["%.1f"] * 4 + ["%,.0f", "%+,.0f"]
    config = {
        t: st.column_config.NumberColumn(format=f) for t, f in zip(columns, formats, strict=True)
    }
    st.dataframe(rows, hide_index=True, column_config=config, placeholder="")
    st.caption("“Found” is the share of a class's true pixels that the map gets right.")
    downloads.table_button(rows, stem)
