"""Maps of scores with their headings and legends: one model, or before, now and the change."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from spatialfair_core.audit.results import Audit
from spatialfair_core.data.layers import Layer
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import Shading, by_change, by_score
from spatialfair_core.ui import maps
from spatialfair_core.ui.session import literal

HEIGHT = 270


def titled_map(heading: str, detail: str, ground: Layer, key: str, **options: Any) -> None:
    """Maps that are side by side pan and zoom together."""
    st.markdown(f"**{literal(heading)}**" + (f": {literal(detail)}" if detail else ""))
    options.setdefault("group", "page")
    options.setdefault("height", HEIGHT)
    maps.show_map(ground.frame, key, **options)


def shaded_map(
    heading: str,
    detail: str,
    ground: Layer,
    borders: Partitioning,
    shading: Shading,
    key: str,
    **options: Any,
) -> None:
    above = [maps.ground_url(ground)]
    titled_map(
        heading, detail, ground, key, partitioning=borders, shading=shading, above=above, **options
    )


def score_map(
    heading: str,
    ground: Layer,
    borders: Partitioning,
    scores: PartitioningScores,
    title: str,
    scale: Scale,
    key: str,
    audit: Audit | None = None,
    **options: Any,
) -> None:
    """Partitions in the colours of their scores, whose name is `title`."""
    gap = f"average gap {scale.unit.format(scores.m_fair)}"
    shaded_map(heading, gap, ground, borders, by_score(scores, title, scale, audit), key, **options)


def change_maps(
    headings: Sequence[str],
    ground: Layer,
    borders: Partitioning,
    pair: tuple[PartitioningScores, PartitioningScores],
    score: Metric,
    key: str,
    **options: Any,
) -> None:
    """Two models under their `headings`, both coloured around the first one's overall score."""
    before, after = pair
    scale = Scale.around(before.overall, before.scores, score.unit)
    change = Scale.of_change(before.overall, score.unit)
    *sides, last = st.columns(3, gap="xsmall")
    for index, (column, heading, scores) in enumerate(zip(sides, headings, pair, strict=True)):
        with column:
            score_map(
                heading, ground, borders, scores, score.title, scale, f"{key}-{index}", **options
            )
    with last:
        shading = by_change(before, after, score.title, change)
        shaded_map(
            "Change", "who gains, who loses", ground, borders, shading, f"{key}-2", **options
        )
    left, right = st.columns([2, 1], gap="xsmall")
    left.html(scale.legend(score.title, "overall before:"))
    right.html(change.legend("Change"))
