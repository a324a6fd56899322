"""What the Compare page's views share, and how other pages choose what it opens with."""

import functools
from collections.abc import Callable
from typing import Any

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings import audit_findings as findings
from spatialfair_core.ui import maps, session

Announce = Callable[[str], None]

VIEW = "compare-view"

P_VALUE = st.column_config.NumberColumn(
    "p", format="%.3f", help="The share of fair maps that look as bad."
)


def preset_side_by_side(names: list[str], picked: tuple[str, int] | None = None) -> None:
    st.session_state.update(
        {VIEW: "Side by side", state_key("shown"): names, state_key("picked"): picked}
    )


def preset_two_models(name: str) -> None:
    st.session_state.update({VIEW: "Two models", state_key("paired"): name})


def state_key(name: str) -> str:
    return f"{name}-{session.workspace().scene_key}"


def score_map(
    auditor: Auditor,
    audit: Audit,
    partitioning: Partitioning,
    scale: Scale,
    key: str,
    title: str = "",
    **options: Any,
) -> None:
    """One partitioning's scores under a heading with its gap, noise floor and verdict."""
    scores, noise = audit.scores[partitioning.name], audit.noise.get(partitioning.name)
    shading = score_layers.by_score(scores, auditor.score.title, scale, audit)
    gap, ground = scale.unit.format(scores.m_fair), auditor.scored.ground
    heading = title or partitioning.name
    maps.score_map(heading, ground, partitioning, shading, gap, key, group="audit", **options)
    st.caption(
        findings.chance_caption(noise, scale.unit) if noise else "No partition can be scored."
    )


@functools.lru_cache(maxsize=32)
def cached_audit(auditor: Auditor, *partitionings: Partitioning, noise_floor: bool = True) -> Audit:
    return auditor.audit(partitionings, noise_floor=noise_floor)
