"""One or more image files as a single stack of bands on a frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import read_strips
from spatialfair_core.io.alpha import tagged_alpha
from spatialfair_core.io.bands import COLOURS, Bands
from spatialfair_core.io.files import Files, data_files
from spatialfair_core.io.rasters import frame_of, open_raster, variables
from spatialfair_core.workers import reported

MAX_BANDS = 1000

_STRIPS_OPEN = 3


@dataclass(frozen=True)
class Imagery:
    """Image files as one stack of bands. Pixel values stay on disk until a strip is read.

    `parts` are the files in the order of their bands, each with its variable if it is a netCDF
    file with several. `as_tagged` is for what release 0.1.0 stored: see `Bands.of_image`.
    `notes` say where a file is not read as its tags say.
    """

    parts: tuple[tuple[Path, str | None], ...]
    frame: Frame
    band_names: tuple[str, ...]
    bands_per_file: tuple[int, ...]
    as_tagged: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def open(cls, files: Files, *, as_tagged: bool = False) -> Self:
        """Stack the files on the grid of the one with the most pixels."""
        parts = tuple(
            (path.absolute(), variable)
            for path in data_files(files)
            for variable in variables(path)
        )
        names: list[str] = []
        bands_per_file, frames, notes = [], [], []
        for path, variable in parts:
            with open_raster(path, variable) as dataset:
                frames.append(frame_of(dataset, path))
                bands = Bands.of_image(dataset, as_tagged)
                for own in _own_names(bands, variable):
                    names.append(own or f"band {len(names) + 1}")
                notes += _notes(bands, path)
                bands_per_file.append(len(bands))
            if len(names) > MAX_BANDS:
                raise InputError(
                    f"{path.name} brings the image to {len(names):,} bands, and the limit is "
                    f"{MAX_BANDS:,}. Leave some bands or dates out."
                )
        finest = max(frames, key=lambda frame: frame.height * frame.width)
        return cls(parts, finest, tuple(names), tuple(bands_per_file), as_tagged, tuple(notes))

    @classmethod
    def open_for_model(cls, files: Files, band_count: int) -> Self:
        """Read as tagged where only that gives the bands that a saved model was trained on."""
        imagery = cls.open(files)
        if len(imagery.band_names) == band_count:
            return imagery
        tagged = cls.open(files, as_tagged=True)
        return tagged if len(tagged.band_names) == band_count else imagery

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(path for path, _ in self.parts))

    def row_ranges(self) -> list[slice]:
        return list(self.frame.strips(len(self.band_names)))

    def strips(self, only: slice | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """Row ranges with their (bands, rows, width) float32 values; NaN is missing."""
        strips = [only] if only else self.row_ranges()
        # GDAL keeps what it has decoded until a file is closed, up to 5% of the machine's memory.
        groups = (strips[at : at + _STRIPS_OPEN] for at in range(0, len(strips), _STRIPS_OPEN))
        return reported((strip for group in groups for strip in self._read(group)), strips)

    def _read(self, strips: list[slice]) -> Iterator[tuple[slice, np.ndarray]]:
        readers = [
            read_strips(path, self.frame, strips, variable=name, as_tagged=self.as_tagged)
            for path, name in self.parts
        ]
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


def _own_names(bands: Bands, variable: str | None) -> list[str | None]:
    if bands.palette is not None:
        return list(COLOURS)
    descriptions = bands.dataset.descriptions
    return [
        descriptions[band - 1] or (variable if len(bands) == 1 else None) for band in bands.data
    ]


def _notes(bands: Bands, path: Path) -> list[str]:
    if bands.palette is not None:
        return [f"{path.name} has a palette, and its colours are read as red, green and blue."]
    return [
        f"Band {band} of {path.name} is read as alpha: it masks, and is no input to the model."
        if band in bands.alpha
        else f"Band {band} of {path.name} is tagged as alpha, but holds measurements, and is used."
        for band in tagged_alpha(bands.dataset)
    ]
