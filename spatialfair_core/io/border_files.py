"""Partitionings to and from files of polygons and zone rasters."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.antimeridian import wrapped
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning
from spatialfair_core.geometry.regions import Regions, polygons_only
from spatialfair_core.io.files import VECTORS, Files, as_paths, one_data_file
from spatialfair_core.io.rasters import create_geotiff
from spatialfair_core.io.vectors import Features, as_text, read_features
from spatialfair_core.io.zone_rasters import SEARCHED, read_zone_raster
from spatialfair_core.names import StrPath, natural_key

RASTER_SUFFIXES = (".tif", ".tiff")


def read_borders(
    file: Files,
    frame: Frame,
    name: str | None = None,
    *,
    column: str | None = None,
    layer: str | None = None,
) -> Regions:
    """Read polygons or a zone raster. The study area is the ground that they cover.

    Polygons with the same value in `column` form one partition, which it names. `layer` chooses one
    in a GeoPackage that has several.
    """
    path, given = _border_file(file), as_paths(file)[0]
    name = name or " by ".join(
        filter(None, [given.stem if given.suffix == ".zip" else path.stem, column])
    )
    if path.suffix.lower() in RASTER_SUFFIXES:
        regions = read_zone_raster(path, frame, name)
    else:
        regions = _read_polygons(read_features(path, layer), frame, name, column)
    if not regions.partition_names:
        raise InputError(
            f"{path.name} has no area that overlaps the scene. Check that it shows the same "
            "place, and that its CRS is stated (GeoJSON without one is longitude, latitude)."
        )
    if len(regions.partition_names) == 1:
        raise InputError(
            f"{path.name} has only one area on the scene, and a partitioning needs two or more "
            "to compare. Use a file with one feature or zone for each district."
        )
    return regions


def border_columns(file: Files, layer: str | None = None) -> list[str]:
    """The columns that polygons could be named or merged by."""
    path = _border_file(file)
    return (
        [] if path.suffix.lower() in RASTER_SUFFIXES else list(read_features(path, layer).columns)
    )


def to_geojson(partitioning: Partitioning, properties: Sequence[Mapping[str, Any]] = ()) -> str:
    """One feature a partition, in longitude and latitude or, with no CRS, raster coordinates."""
    frame, names = partitioning.frame, partitioning.partition_names
    dense = shapely.segmentize(partitioning.shapes(), max(frame.shape) / 100)
    placed = shapely.transform(dense, frame.to_world)
    if frame.crs and frame.on_earth:
        placed = [wrapped(shape, may_circle_pole=frame.crs.is_projected) for shape in placed]
    shapes = shapely.orient_polygons(placed)
    origin = {SEARCHED: partitioning.searched} if partitioning.searched else {}
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, **origin, **extra},
            "geometry": shape.__geo_interface__,
        }
        for name, shape, extra in zip(names, shapes, properties or [{}] * len(names), strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)


def write_borders(file: StrPath, partitioning: Partitioning) -> None:
    """GeoJSON or, for a name that ends in .tif, zones from 1 with 0 outside."""
    path = Path(file).expanduser()
    if path.suffix.lower() not in RASTER_SUFFIXES:
        path.write_text(to_geojson(partitioning), encoding="utf-8")
        return
    frame = partitioning.frame
    with create_geotiff(path, frame, dtype="uint16", nodata=0) as out:
        zones = partitioning.zones(*np.ogrid[: frame.height, : frame.width])
        out.write((zones - OUTSIDE).astype("uint16"), 1)
        if partitioning.searched:
            out.update_tags(**{SEARCHED: partitioning.searched})


def _read_polygons(features: Features, frame: Frame, name: str, column: str | None) -> Regions:
    if not (shapely.get_dimensions(features.shapes) == 2).any():
        raise InputError(f"{features.name} holds no polygons. Use areas, not points or lines.")
    shapes = polygons_only(features.on_frame(frame))
    if column is None:
        on_scene = ~shapely.is_empty(shapes)
        names = list(itertools.compress(_names(features.columns, len(shapes)), on_scene))
        shapes = shapes[on_scene]
    else:
        members: dict[str, list[shapely.Geometry]] = {}
        for value, shape in zip(features.column(column), shapes, strict=True):
            members.setdefault(as_text(value) or "(blank)", []).append(shape)
        names = sorted(members, key=natural_key)
        shapes = np.array([shapely.union_all(members[each]) for each in names])
    searched = as_text(features.columns.get(SEARCHED, [None])[0]) or None
    return replace(Regions.resolve(frame, name, names, list(shapes)), searched=searched)


def _border_file(file: Files) -> Path:
    return one_data_file(file, (*VECTORS, *RASTER_SUFFIXES))


def _names(columns: dict[str, list[Any]], count: int) -> list[str]:
    """The column called "name", else the best of those that tell the features apart."""

    def preference(key: str) -> tuple[bool, ...]:
        words = isinstance(columns[key][0], str) and not columns[key][0].isdigit()
        return key.strip().casefold() == "name", "name" in key.casefold(), words

    usable = [
        key
        for key, values in columns.items()
        if all(map(as_text, values)) and (preference(key)[0] or len(set(map(str, values))) == count)
    ]
    if not usable:
        return [f"Area {number}" for number in range(1, count + 1)]
    return [as_text(value) for value in columns[max(usable, key=preference)]]
