"""One or more image files as a single stack of bands on a frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.rasters import data_bands, open_raster, read_strips

MAX_BANDS = 1000


@dataclass(frozen=True)
class Imagery:
    """Bands follow the order of `paths`. Pixel values stay on disk until a strip is read."""

    paths: tuple[Path, ...]
    frame: Frame
    band_names: tuple[str, ...]
    bands_per_file: tuple[int, ...]

    @classmethod
    def open(cls, paths: Sequence[Path], frame: Frame | None = None) -> Self:
        """Stack `paths` on `frame`, by default on the first file's grid."""
        if not paths:
            raise InputError("No image was given. Add at least one image file.")
        names: list[str] = []
        bands_per_file = []
        for path in paths:
            with open_raster(path) as dataset:
                frame = frame or Frame.of(dataset)
                bands = data_bands(dataset)
                for band in bands:
                    names.append(dataset.descriptions[band - 1] or f"band {len(names) + 1}")
                bands_per_file.append(len(bands))
            if len(names) > MAX_BANDS:
                raise InputError(
                    f"{path.name} brings the image to {len(names):,} bands, and the limit is "
                    f"{MAX_BANDS:,}. Leave some bands or dates out."
                )
        assert frame is not None
        return cls(tuple(paths), frame, tuple(names), tuple(bands_per_file))

    def strips(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Row ranges with their (bands, rows, width) float32 values; NaN is missing."""
        strips = list(self.frame.strips(len(self.band_names)))
        readers = [read_strips(path, self.frame, strips) for path in self.paths]
        try:
            for rows in strips:
                files = [next(reader) for reader in readers]
                yield rows, files[0] if len(files) == 1 else np.concatenate(files)
        finally:
            for reader in reversed(readers):
                reader.close()


def has_data(values: np.ndarray) -> np.ndarray:
    """Pixels of a (bands, ...) array with a value in some band: one cloudy date loses none."""
    return ~np.isnan(values).all(axis=0)
