"""Partitions with their scores, for a spreadsheet or a GIS."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import PLANE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_files import to_geojson
from spatialfair_core.io.csv_files import Row, to_csv
from spatialfair_core.io.output_files import StorageError
from spatialfair_core.names import distinct_names, file_stem
from spatialfair_core.presentation.findings.score_tables import TEXT_COLUMNS

FORMATS = {".csv": "CSV", ".geojson": "GeoJSON", ".gpkg": "GeoPackage"}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Scores cannot be saved as {path.name}. End it in {', '.join(FORMATS)}.")


def encode_partitions(
    suffix: str, partitionings: Sequence[Partitioning], rows: Sequence[Row]
) -> bytes:
    """`rows` are one for each partition, in order. `suffix` is one of FORMATS."""
    if suffix.lower() == ".csv":
        return to_csv(rows)
    remaining = iter(rows)
    layers = [(each, [next(remaining) for _ in each.partition_names]) for each in partitionings]
    if suffix.lower() == ".gpkg":
        return _geopackage(layers)
    features = [f for each, own in layers for f in json.loads(to_geojson(each, own))["features"]]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def _geopackage(layers: list[tuple[Partitioning, list[Row]]]) -> bytes:
    """GDAL can add a second layer only to a file on disk."""
    from pyogrio.errors import DataLayerError, DataSourceError  # a second GDAL, slow to import

    try:
        with TemporaryDirectory() as scratch:
            _write_layers(path := Path(scratch, "scores.gpkg"), layers)
            return path.read_bytes()
    except (OSError, DataLayerError, DataSourceError) as error:
        raise StorageError(
            "The GeoPackage cannot be built in the system's temporary folder. Free some space "
            "there, or export the scores as GeoJSON."
        ) from error


def _write_layers(path: Path, layers: list[tuple[Partitioning, list[Row]]]) -> None:
    """A layer for each partitioning, in the raster's own CRS."""
    from pyogrio import raw

    names = distinct_names(f"scores-{file_stem(each.name)}" for each, _ in layers)
    for name, (partitioning, rows) in zip(names, layers, strict=True):
        frame = partitioning.frame
        shapes = shapely.transform(partitioning.shapes(), frame.to_own_coordinates)
        raw.write(
            path,
            shapely.to_wkb(shapes),
            [_column(key, [row[key] for row in rows]) for key in rows[0]],
            list(rows[0]),
            layer=name,
            driver="GPKG",
            geometry_type="MultiPolygon",
            promote_to_multi=True,
            crs=(frame.crs or PLANE).to_wkt(),
            dataset_options={"VERSION": "1.2"},  # older QGIS warns about newer ones
        )


def _column(name: str, values: list[object]) -> np.ndarray:
    """An undefined number is NaN, which is written as null."""
    return np.array(values, object if name in TEXT_COLUMNS else int if name == "pixels" else float)
