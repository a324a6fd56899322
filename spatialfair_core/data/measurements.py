"""A map of measurements and its reference, such as biomass, read from two rasters."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, Unpack

import numpy as np

from spatialfair_core.data.class_rasters import class_frame
from spatialfair_core.data.labels import LabelOptions, is_field_data, label_file, shareable
from spatialfair_core.data.layers import NO_CLASSES, Layer
from spatialfair_core.data.observations import Observations
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.scored_map import ScoredMap, map_files
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import placed_like, read_strips
from spatialfair_core.io.files import Files
from spatialfair_core.io.overlap import alignment_notes
from spatialfair_core.workers import parallel_map


@dataclass(frozen=True)
class RasterFiles:
    """A source that stays on disk, on the reference's grid. Values in `ignore` are unknown."""

    prediction: Path
    reference: Path
    frame: Frame
    ignore: tuple[int, ...]

    @classmethod
    def open(cls, prediction: Path, reference: Path, options: LabelOptions) -> Self:
        if is_field_data(reference) or shareable(options).keys() - {"ignore"}:
            raise InputError(
                "Measurements are read from two rasters, and have no classes or columns. Of the "
                "options for labels, only the values to ignore apply."
            )
        frame = placed_like(class_frame(reference), class_frame(prediction))
        return cls(prediction, reference, frame, tuple(options.get("ignore") or ()))

    @property
    def notes(self) -> list[str]:
        return alignment_notes([(self.prediction, None)], self.reference, self.frame)

    def strips(self) -> Iterable[slice]:
        return self.frame.strips()

    def read(self, strip: slice) -> Observations:
        actual, predicted = (self._read(path, strip) for path in (self.reference, self.prediction))
        actual[np.isnan(predicted) | np.isin(actual, self.ignore)] = np.nan
        rows, cols = np.ogrid[strip, : self.frame.width]
        return Observations(rows, cols, actual, predicted)

    def _read(self, path: Path, strip: slice) -> np.ndarray:
        (bands,) = read_strips(path, self.frame, [strip])
        if len(bands) > 1:
            raise InputError(f"{path.name} has a palette, so it holds classes and no measurement.")
        return bands[0]


def load_measurements(
    prediction: Files, labels: Files, **options: Unpack[LabelOptions]
) -> ScoredMap:
    """Read a map of measurements, and resample it to the grid of its reference `labels`.

    A second file in `prediction` is a rival model's map.
    """
    paths, reference = map_files(prediction), label_file(labels)
    sources = [RasterFiles.open(path, reference, options) for path in paths]
    (frame := sources[0].frame).check_fits_in_memory(reference.name)
    actual, maps = np.zeros(frame.shape, np.float32), np.empty((len(paths), *frame.shape), "f4")

    def read(strip: slice) -> None:
        batches = [each.read(strip) for each in sources]
        actual[strip] = np.max([each.actual for each in batches], axis=0)  # NaN in either is NaN
        maps[:, strip] = [each.predicted for each in batches]

    list(parallel_map(read, frame.strips()))
    notes = ["The rasters are read as measurements.", *(n for each in sources for n in each.notes)]
    return ScoredMap.of_files(
        *(Layer(frame, NO_CLASSES, values) for values in (actual, *maps)),
        notes=notes,
        origin=Origin.of_files(paths, reference, (), options),
    )
