"""Where the image covers the labels, found in one pass that also makes the preview."""

from pathlib import Path

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.names import listed
from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.scenes.imagery import Imagery, has_data
from spatialfair_core.scenes.previews import display_bands, preview_step

_TILED_SHARE = 0.8


def mask_by_image(
    labels: ClassMap, imagery: Imagery, labels_path: Path
) -> tuple[np.ndarray, int, list[str]]:
    """Mask labels in place where the image is empty.

    Returns the preview, the number of pixels with gaps, and the files that are empty throughout.
    """
    step, shown = preview_step(labels.frame), display_bands(imagery.band_names)
    first_bands = np.cumsum([0, *imagery.bands_per_file[:-1]])
    file_meets_labels = np.zeros(len(imagery.parts), bool)
    preview, with_gaps, in_one_file = [], 0, 0
    for rows, values in imagery.strips():
        classes = labels.classes[rows]
        classes[~has_data(values)] = MASKED
        usable = ~np.isnan(values) & (classes != MASKED)
        by_file = np.stack([bands.any(axis=0) for bands in np.split(usable, first_bands[1:])])
        file_meets_labels |= by_file.any(axis=(1, 2))
        if len(by_file) > 1:
            in_one_file += int(np.count_nonzero(by_file.sum(axis=0) == 1))
        with_gaps += int(np.count_nonzero(usable.any(axis=0) & ~usable.all(axis=0)))
        preview.append(values[shown, -rows.start % step :: step, ::step])
    if not file_meets_labels.any():
        raise InputError(
            f"{imagery.parts[0][0].name} has no valid pixels where "
            f"{labels_path.name} has labels. Check that the two overlap, and the image's nodata "
            "value."
        )
    if file_meets_labels.sum() > 1 and in_one_file > _TILED_SHARE * labels.pixel_counts().sum():
        raise InputError(
            f"{listed(path.name for path in imagery.paths)} cover different ground, so they look "
            "like tiles and not like bands. Mosaic them first, with gdal_merge or Merge in QGIS."
        )
    empty = [
        path.name
        for (path, _), met in zip(imagery.parts, file_meets_labels, strict=True)
        if not met
    ]
    return np.concatenate(preview, axis=1), with_gaps, empty
