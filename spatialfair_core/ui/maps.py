"""Leaflet maps that work with no network. Every folium workaround is here, with its reason."""

import base64
import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import folium
import numpy as np
import shapely
import streamlit as st
from folium.plugins import Draw
from folium.template import Template

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.presentation.figures import map_images
from spatialfair_core.presentation.figures.score_layers import Shading, outlines
from spatialfair_core.store.shelf import Features
from spatialfair_core.ui.server import assets

_DRAWN_STYLE = {"color": "#c2188f", "weight": 3, "opacity": 1, "fillOpacity": 0}


class _ScriptOnly:
    """st_folium reads only scripts. Rendering a page as well would take a third of each update."""

    def render(self, **options: Any) -> Any:
        """Skipped."""


class _Update(_ScriptOnly, folium.FeatureGroup):
    pass


class _OfflineMap(_ScriptOnly, folium.Map):
    # folium's own links point at CDNs. These are relative to the component's frame.
    default_js = [  # noqa: RUF012
        ("leaflet", "../../leaflet/leaflet.js"),
        ("ours", "../../map-code/map.js"),
    ]
    default_css = [  # noqa: RUF012
        ("leaflet", "../../leaflet/leaflet.css"),
        ("ours", "../../map-code/map.css"),
    ]


class _OfflineDraw(Draw):
    default_js = [  # noqa: RUF012
        ("draw", "../../leaflet/draw/leaflet.draw.js")
    ]
    default_css = [  # noqa: RUF012
        ("draw", "../../leaflet/draw/leaflet.draw.css")
    ]


class _Script(folium.MacroElement):
    _template = Template("{% macro script(this, kwargs) %}{{ this.code }}{% endmacro %}")

    def __init__(self, code: str) -> None:
        super().__init__()
        self.code = code


def backdrop_url(scene: Scene | ScoredMap) -> str:
    """A scene's image, or the finished map itself."""
    if isinstance(scene, ScoredMap):
        return assets.url_for(map_images.prediction_picture, scene)
    return assets.url_for(map_images.image_picture, scene)


def layer_url(layer: Layer) -> str:
    return assets.url_for(map_images.layer_picture, layer)


def errors_url(auditor: Auditor) -> str:
    return assets.url_for(map_images.error_picture, auditor)


def ground_url(labels: Layer) -> str:
    return assets.url_for(map_images.ground_picture, labels)


def prepare(scene: Scene | ScoredMap, partitionings: Sequence[Partitioning]) -> None:
    """Make a scene's pictures and outlines before a page asks for them."""
    backdrop_url(scene)
    layer_url(scene.labels)
    ground_url(scene.labels)
    for each in partitionings:
        if not isinstance(each, Grid):
            assets.url_for(outlines, each)


def show_map(
    frame: Frame,
    key: str,
    *,
    below: Sequence[str] = (),
    partitioning: Partitioning | None = None,
    shading: Shading | None = None,
    above: Sequence[str] = (),
    height: int = 320,
    group: str | None = None,
    selected: int | None = None,
    focus: shapely.Geometry | None = None,
    on_click: Callable[[int], None] | None = None,
    draft: Features | None = None,
    on_draw: Callable[[Features], None] | None = None,
    fixed: bool = False,
) -> None:
    """Pictures (by URL) below and above a shaded partitioning.

    Maps of one `group` pan and zoom together. The view is kept while `frame` and `key` stay the
    same. It fits `focus`, a shape in pixel space, or else the partitioning or the whole frame.
    `draft` is put on the map once, and after that `on_draw` reports each change to it. A `fixed`
    map cannot be moved.
    """
    # Its component is registered only if it is first imported during a script run.
    from streamlit_folium import st_folium

    state = {
        "below": below,
        "above": above,
        "outlines": assets.url_for(outlines, partitioning) if partitioning else None,
        "shading": vars(shading) if shading else None,
        "selected": selected,
        "clickable": on_click is not None,
        "draft": draft,
        "focus": None if focus is None else _corners(frame, focus),
    }
    # A feature group is the one thing that st_folium updates without reloading the map. folium
    # runs scripts through Jinja and regular expressions, and Base64 keeps users' text out of both.
    update = _Update()
    _Script(f'spatialfair.show("{base64.b64encode(json.dumps(state).encode()).decode()}");').add_to(
        update
    )

    def on_change() -> None:
        value: dict[str, Any] = st.session_state[key] or {}
        if on_click and "clicked" in value:
            on_click(value["clicked"])
        if on_draw and value.get("all_drawings") is not None:  # None is untouched, not cleared
            on_draw(value["all_drawings"])

    st_folium(
        _base_map(frame, group, height, drawable=on_draw is not None, fixed=fixed),
        key=key,
        height=height,
        use_container_width=True,
        feature_group_to_add=update,
        returned_objects=["all_drawings"] if on_draw else [],
        on_change=on_change,
        render=False,
    )


def _base_map(
    frame: Frame,
    group: str | None,
    height: int,
    *,
    drawable: bool,
    fixed: bool,
) -> folium.Map:
    """A new but identical map on each call: st_folium cannot render one twice."""
    base = _OfflineMap(
        tiles=None,
        crs="EPSG3857" if frame.on_earth else "Simple",
        zoom_control=False,
        zoom_snap=0,
        zoom_delta=0.75,
        scroll_wheel_zoom=False,
        attribution_control=False,
        control_scale=frame.on_earth and drawable,
        minZoom=-2,
        maxZoom=26,
    )
    options = {
        "bounds": _bounds(frame),
        "group": group,
        "fixed": fixed,
        "height": height,
        "padding": 24 if drawable else 2,
        "drawnStyle": _DRAWN_STYLE,
    }
    _Script(f"spatialfair.setUp(map_div, {json.dumps(options)});").add_to(base)
    if drawable:
        # Leaflet.draw's area readout throws in current browsers, and lengths need a CRS.
        tools = {
            "polygon": {"shapeOptions": _DRAWN_STYLE, "showArea": False},
            "rectangle": {"shapeOptions": _DRAWN_STYLE, "showArea": False},
            "polyline": {"shapeOptions": _DRAWN_STYLE, "showLength": False},
        } | dict.fromkeys(("circle", "marker", "circlemarker"), False)
        _OfflineDraw(draw_options=tools, show_geometry_on_click=False).add_to(base)
    return base


@functools.lru_cache(maxsize=32)
def _bounds(frame: Frame) -> list[list[float]]:
    return Canvas(frame).bounds[:, ::-1].tolist()


def _corners(frame: Frame, shape: shapely.Geometry) -> list[list[float]]:
    """South-west and north-east, each with its latitude first, as Leaflet has them."""
    return (
        shapely.total_bounds(Canvas(frame).to_map(np.array([shape])))
        .reshape(2, 2)[:, ::-1]
        .tolist()
    )
