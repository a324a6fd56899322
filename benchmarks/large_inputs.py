"""Large rasters, tiled from real ones."""

from pathlib import Path

import numpy as np

import spatialfair_core as sf
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.rasters import create_geotiff

PAPER_SIDE, PAPER_BANDS = 4096, 10
TENFOLD_SIDE, HUNDRED_MEGAPIXELS, GIGAPIXEL = 12_953, 10_000, 31_623


def tile(path: Path, bands: np.ndarray, side: int, nodata: float) -> Path:
    frame = Frame(side, side)
    wide = bands[:, :, np.arange(side) % bands.shape[2]]
    with create_geotiff(
        path, frame, count=len(bands), dtype=bands.dtype, nodata=nodata, num_threads="all_cpus"
    ) as out:
        for rows in frame.strips(len(bands)):
            out.write(
                wide[:, np.arange(rows.start, rows.stop) % bands.shape[1]],
                window=frame.window(rows),
            )
    return path


def tiled_scene(folder: Path, scene: sf.Scene, side: int) -> tuple[Path, Path]:
    """With the paper's number of bands, the extra ones being dimmer copies."""
    bands = np.concatenate([values for _, values in scene.imagery.strips()], axis=1)
    bands = np.stack(
        [bands[at % len(bands)] // (1 + at // len(bands)) for at in range(PAPER_BANDS)]
    )
    image = tile(
        folder / f"image{side}.tif", np.nan_to_num(bands, nan=-9999).astype("int16"), side, -9999
    )
    return image, tile(folder / f"labels{side}.tif", scene.labels.values[None], side, 255)


def tiled_maps(folder: Path, scored: sf.ScoredMap, side: int) -> list[Path]:
    maps = {"map": scored.prediction, "truth": scored.labels}
    return [
        tile(folder / f"{name}{side}.tif", m.values[None], side, 255) for name, m in maps.items()
    ]
