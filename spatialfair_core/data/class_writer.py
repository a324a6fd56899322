"""GeoTIFFs of classes, with their names and colours."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from spatialfair_core.data.class_names import encode_class_names, sidecar
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import NAME_TAG, Legend
from spatialfair_core.data.observations import MASKED
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.rasters import create_geotiff

DEMONSTRATION = "Demonstration: this model was made unfair on purpose. Do not use it for decisions."


@contextmanager
def class_writer(
    path: Path, frame: Frame, legend: Legend, notice: str | None = None
) -> Iterator[Callable[[slice, np.ndarray], None]]:
    """Takes strips of positions, for a GeoTIFF of class values with their names and colours."""
    values = legend.values
    dtype, nodata = next(
        (dtype, np.iinfo(dtype).max)
        for dtype in ("uint8", "uint16", "int32", "int64")
        if np.iinfo(dtype).min <= min(values) and max(values) < np.iinfo(dtype).max
    )
    nodata = min(nodata, 2**53)  # GDAL passes nodata as a double
    lookup = np.full(MASKED + 1, nodata, dtype)
    lookup[: len(values)] = values
    with create_geotiff(path, frame, dtype=dtype, nodata=nodata) as out:
        if notice:
            out.update_tags(TIFFTAG_IMAGEDESCRIPTION=notice)
        if dtype.startswith("u"):
            out.write_colormap(1, {entry.value: entry.rgb for entry in legend.classes})
        out.update_tags(1, **{NAME_TAG.format(c.value): c.name for c in legend.classes})
        yield lambda rows, classes: out.write(lookup[classes], 1, window=frame.window(rows))
    sidecar(path).write_bytes(encode_class_names(legend))


def write_classes(path: Path, layer: Layer, notice: str | None = None) -> None:
    with class_writer(path, layer.frame, layer.legend, notice) as write:
        write(layer.frame.all_rows, layer.raster())
