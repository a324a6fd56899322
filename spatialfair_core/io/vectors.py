"""Geometries and their columns, from GeoJSON, a shapefile, a GeoPackage, KML or a CSV of points."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyproj
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.antimeridian import gathered
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.frame import LONLAT, Frame
from spatialfair_core.names import distinct_names, folded, tidy

MAX_TEXT_BYTES = 500_000_000

_UTF8 = "UTF-8"
_SIGNATURES = {".shp": b"\x00\x00\x27\x0a", ".gpkg": b"SQLite format 3\x00"}
COORDINATE_NAMES = (("lon", "lng", "long", "longitude", "x"), ("lat", "latitude", "y"))


class SeveralLayersError(InputError):
    """A question: which of a file's `layers` is meant."""

    def __init__(self, path: Path, layers: list[str]) -> None:
        cause = f"{path.name} has the layers {', '.join(layers)}."
        super().__init__(
            f"{cause} Export one or, for labels, name it (--layer).", f"{cause} Choose one."
        )
        self.layers = layers


@dataclass(frozen=True, eq=False)
class Features:
    """Shapes with their attributes.

    `columns` hold one value for each of `shapes`. `crs` is None where a file states none.
    """

    name: str
    shapes: np.ndarray
    columns: dict[str, list[Any]]
    crs: str | None

    def column(self, wanted: str) -> list[Any]:
        for spelling in (str, folded):
            for name, values in self.columns.items():
                if spelling(name) == spelling(wanted):
                    return values
        raise InputError(f"{self.name} has no column {wanted}. It has {', '.join(self.columns)}.")

    def on_frame(self, frame: Frame) -> np.ndarray:
        """Valid geometries in pixel space, cut to the frame's surroundings, where its CRS holds."""
        shapes = shapely.make_valid(
            shapely.force_2d(self.shapes), method="structure", keep_collapsed=False
        )
        if not frame.on_earth:
            return shapely.transform(shapes, frame.from_world)
        # With no CRS, coordinates that cannot be degrees are taken to be in the scene's own.
        crs = self.crs or (
            LONLAT if np.abs(shapely.total_bounds(shapes)).max() <= 360 else str(frame.crs)
        )
        bounds, geographic = frame.world_bounds.ravel(), pyproj.CRS(crs).is_geographic
        if not geographic:
            to_file = pyproj.Transformer.from_crs(LONLAT, crs, always_xy=True)
            bounds = np.array(to_file.transform_bounds(*Canvas(frame).bounds.ravel()))
        if not np.isfinite(bounds).all():
            return np.full(len(shapes), shapely.Polygon())
        margin = (bounds[2:] - bounds[:2]).max() / 100
        near = shapely.box(*(bounds + np.array([-1, -1, 1, 1]) * margin))
        if geographic:
            shapes = gathered(shapes, near, frame.central_longitude)
        else:
            crossing = ~shapely.contains(near, shapes)
            shapes[crossing] = shapely.intersection(shapes[crossing], near)
        return shapely.transform(
            shapely.segmentize(shapes, margin), lambda xy: frame.from_world(xy, crs)
        )


def read_features(path: Path, layer: str | None = None) -> Features:
    """`layer` chooses one in a GeoPackage that has several."""
    suffix = path.suffix.lower()
    if suffix not in _SIGNATURES and path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(
            f"{path.name} is over {MAX_TEXT_BYTES // 10**6} MB. Use a GeoPackage, or simplify it."
        )
    try:
        if suffix in (*_SIGNATURES, ".kml"):
            return _read_with_gdal(path, layer)
        return _read_points(path) if suffix == ".csv" else _read_geojson(path)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"The text in {path.name} is not UTF-8. Export it in UTF-8 or, for a shapefile, add a "
            ".cpg file that names its encoding, such as 1252."
        ) from error
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"{path.name} names an unknown CRS. Export it in EPSG:4326.") from error
    except Exception as error:  # each of these parsers has errors of its own
        raise InputError(
            f"{path.name} is not a file of shapes that can be read. Export it as GeoJSON, as a "
            "GeoPackage, or as a shapefile zipped with all its parts."
        ) from error


def as_text(value: Any) -> str:
    """A column's value as a name: empty where it is missing, and 3 for 3.0."""
    if value is None or value != value:  # NaN differs from itself
        return ""
    return tidy(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def _read_geojson(path: Path) -> Features:
    """Not through GDAL, which would follow a link in the "crs" member."""
    document = json.loads(path.read_bytes())
    lone = document if "geometry" in document else {"geometry": document}
    crs = (document.get("crs") or {}).get("properties", {}).get("name", LONLAT)
    pyproj.CRS(crs)
    rows = [
        (shapely.geometry.shape(each["geometry"]), each.get("properties") or {})
        for each in document.get("features", [lone])
        if each["geometry"]
    ]
    return _from_rows(path, rows, crs)


def _read_points(path: Path) -> Features:
    from spatialfair_core.io.tables import read_table  # imports pandas

    table = read_table(path)
    x, y = map(table.any_of, COORDINATE_NAMES)
    if not (x and y):
        raise InputError(
            f"{path.name} has no coordinates. Name two columns lon and lat, or x and y."
        )
    placed = np.isfinite(x.values + y.values)
    others = {c.name: c.texts[placed].tolist() for c in table.columns if c not in (x, y)}
    return Features(path.name, shapely.points(x.values[placed], y.values[placed]), others, None)


def _read_with_gdal(path: Path, wanted: str | None) -> Features:
    import pyogrio  # a second GDAL, slow to import

    _check_format(path)
    source = _gdal_name(path)
    layers = [name for name, kind in pyogrio.list_layers(source) if kind]
    if wanted in layers:
        layers = [wanted]
    elif wanted or (len(layers) > 1 and path.suffix.lower() != ".kml"):  # KML's are mere folders
        raise SeveralLayersError(path, layers)
    # GDAL gives UTF-8 for a shapefile that states its encoding. QGIS assumes it of the rest.
    unstated = path.suffix.lower() == ".shp" and pyogrio.read_info(source)["encoding"] != _UTF8
    rows = []
    for layer in layers:
        meta, _, geometries, fields = pyogrio.raw.read(source, layer, _UTF8 if unstated else None)
        shapes = shapely.from_wkb(geometries, on_invalid="fix")
        for shape, *values in zip(shapes, *fields, strict=True):
            if shape is not None:
                rows.append((shape, dict(zip(meta["fields"], values, strict=True))))
    return _from_rows(path, rows, meta["crs"])


def _gdal_name(path: Path) -> str:
    """pyogrio reads a path as a URL, in which ! and ; separate parts, unless it begins /vsi."""
    name = str(path.absolute())
    return f"/vsisubfile/0,{name}" if {"!", ";"} & set(name) else name


def _from_rows(path: Path, rows: list[tuple[Any, dict[str, Any]]], crs: str | None) -> Features:
    """Each row is a shape and its attributes, which need not be the same for all."""
    keys = list(dict.fromkeys(key for _, attributes in rows for key in attributes))
    columns = {
        name: [attributes.get(key) for _, attributes in rows]
        for name, key in zip(distinct_names(map(tidy, keys)), keys, strict=True)
    }
    return Features(path.name, np.array([shape for shape, _ in rows], object), columns, crs)


def _check_format(path: Path) -> None:
    """GDAL picks its driver by content, and some drivers read other files or URLs."""
    with path.open("rb") as file:
        head = file.read(20_000)
    if signature := _SIGNATURES.get(path.suffix.lower()):
        expected = head.startswith(signature)
    else:
        parser: Any = ElementTree.XMLPullParser(["start"])
        parser.feed(head)
        root = next(parser.read_events())[1].tag.rpartition("}")[2]
        expected = root == "kml" and not any(
            m in head.lower() for m in (b"<ogr", b"opengis.net/gml")
        )
    if not expected:
        raise ValueError("not the format that its name says")
