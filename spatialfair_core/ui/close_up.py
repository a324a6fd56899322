"""One partition up close: its image, labels, prediction and errors, and how its classes fare."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.partition_detail import PartitionDetail, partition_detail
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.names import capitalised
from spatialfair_core.presentation.figures import audit_charts, score_layers
from spatialfair_core.presentation.figures.class_table import class_rows, layer_key
from spatialfair_core.presentation.figures.map_images import error_key
from spatialfair_core.presentation.findings.audit_findings import partition_finding
from spatialfair_core.presentation.findings.wording import place
from spatialfair_core.store.run import Run
from spatialfair_core.ui import address, controls, downloads, layout, maps, session, widgets
from spatialfair_core.ui.audits import cached_audit
from spatialfair_core.ui.score_maps import titled_map
from spatialfair_core.ui.state import Choice

_OPEN = "close-up"
_detail = functools.lru_cache(maxsize=8)(partition_detail)


def picked_on(run: Run | None) -> Choice:
    """Each run has its own, so that a new one opens on its worst partition."""
    return Choice("partition", about=run.folder.name if run else "")


def partition_key(borders: Partitioning, name: str) -> str:
    return f"{name} in {borders.name}"


class Picker:
    """The choice of one partition of the borders that are shown, by a click or from a menu."""

    def __init__(self, shown: Sequence[Partitioning], run: Run | None) -> None:
        self._shown, self._choice = shown, picked_on(run)
        self._places = {
            partition_key(borders, name): (borders, index)
            for borders in shown
            for index, name in enumerate(borders.partition_names)
        }
        self._picked = self._choice.among(self._places, None)
        self._open = [key for key in address.given(_OPEN)[-1:] if key in self._places]
        address.declare(_OPEN, self._open)

    def index_in(self, borders: Partitioning) -> int | None:
        own, index = self._places.get(self._picked, (None, None))
        return index if own is borders else None

    def map_options(self, borders: Partitioning) -> dict[str, Any]:
        """What makes a map show and set it."""

        def click(index: int) -> None:
            self._look_at(partition_key(borders, borders.partition_names[index]))

        return {"selected": self.index_in(borders), "on_click": click}

    def menu(self) -> None:
        with layout.row():
            picked = controls.select(
                self._choice,
                "Partition",
                list(self._places),
                None,
                placeholder="Choose one",
                help="Or click one on a map.",
                width=220,
            )
            st.button("Look closer", on_click=self._look_at, args=(picked,), disabled=not picked)

    def close_up(self, auditor: Callable[[], Auditor], scene: Scene | ScoredMap | None) -> None:
        """A dialog over the page, if one was asked for. `scene` has the image, if any."""
        if self._open:
            borders, index = self._places[self._open[0]]
            title = session.literal(capitalised(place(borders.partition_names[index], borders)))
            dialog = st.dialog(title, width="large", on_dismiss=lambda: address.change({_OPEN: []}))
            dialog(_draw)(auditor(), self._shown, borders, index, scene)

    def _look_at(self, key: str) -> None:
        self._choice.set(key)
        address.change({_OPEN: [key]})


@session.showing_errors()
def _draw(
    auditor: Auditor,
    shown: Sequence[Partitioning],
    borders: Partitioning,
    index: int,
    scene: Scene | ScoredMap | None,
) -> None:
    scored, finding = auditor.scored, st.empty()
    pictures = {
        **({"Image": maps.backdrop_url(scene)} if isinstance(scene, Scene) else {}),
        "Labels": maps.layer_url(scored.ground),
        "Prediction": maps.backdrop_url(scored),
        "Errors": maps.errors_url(auditor),
    }
    outline = {"partitioning": borders, "shading": score_layers.outline_only(borders)}
    view = {"selected": index, "focus": borders.shapes()[index], "group": "close-up", "height": 240}
    for column, (title, url) in zip(
        st.columns(len(pictures), gap="xsmall"), pictures.items(), strict=True
    ):
        with column:
            titled_map(
                title, "", scored.ground, f"close-up-{title}", below=[url], **outline, **view
            )
    st.html(layer_key(scored.ground))

    audit = cached_audit(auditor, *shown).among_all
    own = audit.partitions(borders.name)[index]
    finding.markdown(f"**{session.literal(partition_finding(audit, borders.name, own))}**")
    counted = f"The score is on {own.pixels:,} {audit.noun}."
    st.caption(session.literal(f"{counted} Under Errors: {error_key(auditor.score)}"))
    if own.value is not None and len(scored.legend):
        stem = session.file_name(own.name, "-classes", audit.origin.notice)
        _classes(scored, _detail(scored, auditor.score, borders, index), stem)


def _classes(scored: ScoredMap, detail: PartitionDetail, stem: str) -> None:
    rows = class_rows(detail, scored.legend)
    formats = ["%.1f"] * 4 + ["%,.0f", "%+,.0f"]
    config = {
        title: st.column_config.NumberColumn(format=shown)
        for title, shown in zip(list(rows[0])[1:], formats, strict=True)
    }
    st.dataframe(rows, hide_index=True, column_config=config, placeholder="")
    notes = ["“Found” is the share of a class's true pixels that the map gets right."]
    if scored.labels.samples_the_map:
        notes.append("Areas are estimated from the sample, and scaled up to the mapped ground.")
    elif scored.is_sample:
        notes.append("Areas are estimated from test pixels, and scaled up to the labelled ground.")
    st.caption(" ".join(notes))
    downloads.table_button(rows, stem)
    widgets.chart(audit_charts.confusion_heat_map(detail, scored.legend), "confusion")
