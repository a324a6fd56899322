"""Small generated rasters."""

import json

import numpy as np
import rasterio
from rasterio.transform import from_origin

from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.drawings import resolve_drawing
from spatialfair_core.geometry.frame import Frame

UTM = "EPSG:32633"
ORIGIN = from_origin(500_000, 5_100_000, 30, 30)


def write_raster(path, values, *, crs=UTM, transform=ORIGIN, driver="GTiff", **profile):
    values = np.asarray(values)
    bands = values[None] if values.ndim == 2 else values
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", driver, width, height, count, crs, transform, bands.dtype, **profile
    ) as out:
        out.write(bands)
    return path


def read_raster(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1, masked=True)


def lopsided_land(height=90, width=120, seed=0):
    """Classes 0, 7 and 200. The first band misleads in the eastern quarter."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(3, size=(height // 3, width // 3)).repeat(3, 0).repeat(3, 1)
    east = np.arange(width) >= 0.75 * width
    image = rng.normal(0, 0.35, (3, height, width))
    image[0] += classes + 0.8 * east
    image[1] += 0.3 * east
    return (1000 + 200 * image).astype("float32"), np.array([0, 7, 200], "uint8")[classes]


def write_land(folder, **grid):
    image, labels = lopsided_land()
    return (
        write_raster(folder / "image.tif", image, **grid),
        write_raster(folder / "truth.tif", labels, **grid),
    )


def feature(shape, **properties):
    return {"type": "Feature", "properties": properties, "geometry": shape.__geo_interface__}


def write_geojson(path, features, crs=None):
    named = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    document = {"type": "FeatureCollection", **named, "features": features}
    path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
    return path


def rasters_of(run, role):
    chosen = read_raster(run.folder / "split.tif") == role
    maps = [
        read_raster(run.folder / f"{name}.tif")[chosen] for name in ("labels", "base", "prediction")
    ]
    return chosen, *(each.data for each in maps)


def bands_of(scene):
    return np.concatenate([values for _, values in scene.imagery.strips()], axis=1)


BOARD = Frame(4, 8)


def drawn(*shapes, frame=BOARD):
    placed = Canvas(frame).to_map(np.array(shapes, object))
    return resolve_drawing(frame, "Drawing", [feature(shape) for shape in placed])


def legend_of(size):
    return Legend(tuple(LabelClass(k, f"Crop {k}", "#000000") for k in range(size)))
