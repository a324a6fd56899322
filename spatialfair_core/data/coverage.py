"""Where the image covers the labels, found in one pass that also makes the preview."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.previews import display_bands, preview_step, thinned
from spatialfair_core.errors import InputError
from spatialfair_core.io.imagery import Imagery, has_data
from spatialfair_core.names import listed

_TILED_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Coverage:
    """How an image covers its labels.

    On labelled ground: the pixels that lack some bands, the files that have no data, and the bands
    of other files that never vary.
    """

    preview: np.ndarray
    with_gaps: int
    empty_files: list[str]
    constant_bands: list[str]

    def notes(self) -> list[str]:
        notes = []
        if self.empty_files:
            names = ", ".join(self.empty_files)
            notes.append(f"{names}: no data where there are labels, so of no use.")
        if self.with_gaps:
            notes.append(
                f"{self.with_gaps:,} pixels lack some bands, which are filled with band averages."
            )
        if self.constant_bands:
            notes.append(
                "Constant or empty wherever there are labels, so of no use to a model: "
                f"{listed(self.constant_bands)}."
            )
        return notes


def mask_by_image(labels: Layer, imagery: Imagery, labels_path: Path) -> Coverage:
    """Mask labels in place where the image is empty."""
    step, shown = preview_step(labels.frame), display_bands(imagery.band_names)
    first_bands = np.cumsum([0, *imagery.bands_per_file[:-1]])
    file_meets_labels = np.zeros(len(imagery.parts), bool)
    preview, with_gaps, in_one_file = [], 0, 0
    lowest, highest = (np.full(len(imagery.band_names), end) for end in (np.inf, -np.inf))
    for rows, values in imagery.strips():
        preview.append(thinned(values, rows, step)[shown])
        batch = labels.read(rows)
        values = batch.pick(values, rows.start).reshape(len(values), -1)
        batch.actual[~has_data(values).reshape(batch.actual.shape)] = MASKED
        usable = ~np.isnan(values) & batch.known.ravel()
        by_file = np.stack([bands.any(axis=0) for bands in np.split(usable, first_bands[1:])])
        file_meets_labels |= by_file.any(axis=1)
        if len(by_file) > 1:
            in_one_file += int(np.count_nonzero(by_file.sum(axis=0) == 1))
        with_gaps += int(np.count_nonzero(usable.any(axis=0) & ~usable.all(axis=0)))
        for band in np.flatnonzero(lowest >= highest):  # those not yet seen to vary
            if len(seen := values[band][usable[band]]):
                lowest[band] = min(lowest[band], seen.min())
                highest[band] = max(highest[band], seen.max())
    if not file_meets_labels.any():
        raise InputError(
            f"{imagery.parts[0][0].name} has no valid pixels where "
            f"{labels_path.name} has labels. Check that the two overlap, and the image's nodata "
            "value."
        )
    if file_meets_labels.sum() > 1 and in_one_file > _TILED_SHARE * labels.count():
        raise InputError(
            f"{listed(path.name for path in imagery.paths)} cover different ground, so they look "
            "like tiles and not like bands. Mosaic them first, with gdal_merge or Merge in QGIS."
        )
    empty = [
        path.name
        for (path, _), met in zip(imagery.parts, file_meets_labels, strict=True)
        if not met
    ]
    constant = (lowest >= highest) & file_meets_labels.repeat(imagery.bands_per_file)
    names = [imagery.band_names[band] for band in np.flatnonzero(constant)]
    return Coverage(np.concatenate(preview, axis=1), with_gaps, empty, names)
