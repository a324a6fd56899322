"""Geometries and their columns, from GeoJSON, a shapefile (zipped or not) or a GeoPackage."""

import json
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyproj
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.frame import LONLAT

MAX_UNPACKED_BYTES = 2_000_000_000

# GDAL picks its driver by content, and some drivers read other files or URLs. So a file goes to
# it only if it starts like the format that is expected.
_SIGNATURES = {".shp": b"\x00\x00\x27\x0a", ".gpkg": b"SQLite format 3\x00"}
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")


@dataclass(frozen=True, eq=False)
class Features:
    """`columns` hold one value for each of `shapes`. `crs` is None where a file states none."""

    shapes: np.ndarray
    columns: dict[str, list[Any]]
    crs: str | None


def read_features(path: Path) -> Features:
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip":
            with tempfile.TemporaryDirectory() as scratch:
                return _read_with_gdal(_unpack_shapefile(path, Path(scratch)))
        return _read_with_gdal(path) if suffix in _SIGNATURES else _read_geojson(path)
    except InputError:
        raise
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"{path.name} names an unknown CRS. Export it in EPSG:4326.") from error
    except Exception as error:  # each of these parsers has errors of its own
        raise InputError(
            f"{path.name} is not a file of shapes that can be read. Export it as GeoJSON, as a "
            "GeoPackage, or as a shapefile zipped with all its parts."
        ) from error


def _read_geojson(path: Path) -> Features:
    """Not through GDAL, which would follow a link in the "crs" member."""
    document = json.loads(path.read_bytes())
    features = [each for each in document.get("features", [document]) if each["geometry"]]
    rows = [feature.get("properties") or {} for feature in features]
    crs = (document.get("crs") or {}).get("properties", {}).get("name", LONLAT)
    pyproj.CRS(crs)
    return Features(
        np.array([shapely.geometry.shape(each["geometry"]) for each in features], object),
        {key: [row.get(key) for row in rows] for key in dict.fromkeys(k for r in rows for k in r)},
        crs,
    )


def _read_with_gdal(path: Path) -> Features:
    import pyogrio  # a second GDAL, slow to import

    signature = _SIGNATURES[path.suffix.lower()]
    with path.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise ValueError("not the format that its name says")
    layers = [name for name, kind in pyogrio.list_layers(path) if kind]
    if len(layers) > 1:
        raise InputError(f"{path.name} has several layers ({', '.join(layers)}). Export one.")
    meta, _, geometries, fields = pyogrio.raw.read(path, layer=layers[0])
    shapes = shapely.from_wkb(geometries)
    present = ~shapely.is_missing(shapes)
    columns = {
        name: values[present].tolist() for name, values in zip(meta["fields"], fields, strict=True)
    }
    return Features(shapes[present], columns, meta["crs"])


def _unpack_shapefile(path: Path, folder: Path) -> Path:
    """Its parts get names of our own, so the archive cannot choose where they land."""
    with zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(each.filename): each for each in archive.infolist()}
        mains = [p for p in members if p.suffix.lower() == ".shp" and not p.name.startswith(".")]
        if len(mains) != 1:
            raise InputError(f"{path.name} holds {len(mains)} shapefiles. Zip exactly one.")
        parts = {
            name.suffix.lower(): member
            for name, member in members.items()
            if name.with_suffix("") == mains[0].with_suffix("")
            and name.suffix.lower() in _SHAPEFILE_PARTS
        }
        if sum(member.file_size for member in parts.values()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} unpacks to over 2 GB. Simplify its shapes, or clip them."
            )
        for suffix, member in parts.items():
            with archive.open(member) as packed, (folder / f"layer{suffix}").open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    return folder / "layer.shp"
