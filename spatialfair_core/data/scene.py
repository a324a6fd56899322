"""An image and its labels, aligned and masked."""

import filecmp
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, Unpack

import numpy as np

from spatialfair_core.data.coverage import mask_by_image
from spatialfair_core.data.labels import LabelOptions, is_field_data, read_labels
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.sampling_units import FIELDS, IMAGE_PIXELS
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import shared_pixels
from spatialfair_core.io.bands import USUAL_FILL, Bands
from spatialfair_core.io.files import Files, as_paths
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.io.overlap import alignment_notes
from spatialfair_core.io.rasters import open_raster
from spatialfair_core.names import listed


@dataclass(frozen=True, eq=False)
class Scene:
    """An image with its labels. Everything lies on the label raster's grid.

    `labels` is masked wherever a pixel cannot be scored, and `masked` counts those pixels by
    reason. `notes` say what was assumed. `preview` is three bands, thinned for display. A
    finished map has an `origin`.
    """

    name: str
    imagery: Imagery
    labels: Layer
    labels_path: Path
    source: "SceneSource"
    masked: dict[str, int]
    notes: tuple[str, ...]
    preview: np.ndarray
    origin: Origin | None = None

    @property
    def frame(self) -> Frame:
        return self.labels.frame

    @property
    def legend(self) -> Legend:
        return self.labels.legend

    @property
    def is_finished_map(self) -> bool:
        """Whether its "image" is another model's map, which is to be repaired."""
        return self.origin is not None

    @property
    def field_noun(self) -> str | None:
        """What the labels' fields are, if they have any."""
        if self.labels.fields is None:
            return None
        return FIELDS if is_field_data(self.labels_path) else IMAGE_PIXELS

    @property
    def pixels(self) -> int:
        """The number of pixels with both image data and a label."""
        return self.frame.height * self.frame.width - sum(self.masked.values())


@dataclass(frozen=True)
class SceneSource:
    """The files of a scene, and how its labels are read.

    A scene that release 0.1.0 stored is `as_tagged`, so that its results stay as they were: its
    image is read as `Bands.of_image` says, and values such as 255 are classes.
    """

    name: str
    images: tuple[str, ...]
    labels: tuple[str, ...]
    options: LabelOptions
    as_tagged: bool = False

    @classmethod
    def of(
        cls, name: str, image: Files, labels: Files, options: LabelOptions, as_tagged: bool = False
    ) -> Self:
        """With absolute paths."""
        images, label_files = (
            tuple(os.path.normpath(p.absolute()) for p in as_paths(each))
            for each in (image, labels)
        )
        if legend := options.get("legend"):
            options = options | {"legend": os.path.normpath(Path(legend).absolute())}
        return cls(name, images, label_files, options, as_tagged)

    def load(self, folder: Path = Path()) -> Scene:
        """Relative paths are taken from `folder`."""
        images, labels, options = self.located(folder)
        return _load(images, labels, self.name, options, self.as_tagged)

    def relative_to(self, folder: Path, within: Path) -> "SceneSource":
        """Paths that lie `within` become relative to `folder`, so that both can move together."""

        def relative(path: str) -> str:
            inside = Path(path).is_relative_to(within)
            return Path(os.path.relpath(path, folder)).as_posix() if inside else path

        return self.moved(relative)

    def moved(self, new_path: Callable[[str], str]) -> "SceneSource":
        options = self.options.copy()
        if legend := options.get("legend"):
            options["legend"] = new_path(str(legend))
        images, labels = ((*map(new_path, paths),) for paths in (self.images, self.labels))
        return replace(self, images=images, labels=labels, options=options)

    def located(self, folder: Path) -> tuple[list[Path], list[Path], LabelOptions]:
        options = self.options.copy()
        if legend := options.get("legend"):
            options["legend"] = folder / legend
        return [folder / p for p in self.images], [folder / p for p in self.labels], options


def load_scene(
    image: Files, labels: Files, *, name: str | None = None, **options: Unpack[LabelOptions]
) -> Scene:
    """Read an image (files whose bands are stacked, a folder or a zip) and its labels.

    The image is resampled to a label raster's grid where the two differ. Field points and
    polygons are put on the image's grid. 0 is a class unless it is ignored or declared as nodata.
    """
    return _load(image, labels, name, options, as_tagged=False)


def _load(
    image: Files, labels: Files, name: str | None, options: LabelOptions, as_tagged: bool
) -> Scene:
    imagery = Imagery.open(image, as_tagged=as_tagged)
    read = read_labels(labels, imagery.frame, options)
    read.layer.frame.check_fits_in_memory("The image")
    if not as_tagged:
        read = read.without_likely_fills(options)
    label_map, labels_path, masked = read.layer, read.path, read.masked
    bands = [path for path in imagery.paths if not filecmp.cmp(path, labels_path, shallow=False)]
    if not bands:
        raise InputError(f"{labels_path.name} is given as both image and labels. Choose the image.")
    if len(bands) < len(imagery.paths):  # the model would be handed the answers
        imagery = Imagery.open(bands, as_tagged=as_tagged)
        read.notes.append(
            f"{labels_path.name} lay among the image files, and is not used as a band."
        )
    if len(bands) > 1:
        read.notes.append(
            f"Bands are stacked in this order: {listed(path.name for path in bands)}."
        )
    finest, imagery = imagery.frame, replace(imagery, frame=label_map.frame)
    notes = [
        *read.notes,
        *imagery.notes,
        *alignment_notes(imagery.parts, labels_path, label_map.frame),
    ]
    coverage = mask_by_image(label_map, imagery, labels_path)
    notes += coverage.notes()
    if not as_tagged and (shared := shared_pixels(finest, label_map.frame)) is not None:
        label_map = replace(label_map, fields=shared)
    counts = label_map.class_counts()
    absent = [
        entry.value for entry, n in zip(label_map.legend.classes, counts, strict=True) if not n
    ]
    label_map = label_map.without(absent)
    if len(label_map.legend) < 2:
        raise InputError(
            f"{labels_path.name} has only one class ({label_map.legend[0].value}) where the image "
            "has data, and a model needs two or more. If 0 is a class, make sure that it is not "
            "the file's nodata value."
        )
    unusable = math.prod(label_map.frame.shape) - label_map.pixel_count()
    masked["No image data"] = unusable - sum(masked.values())
    if (masked["No image data"] or coverage.with_gaps) and (
        silent := [p.name for p in bands if _assumes_fill(p)]
    ):
        notes.append(
            f"No nodata is declared in {listed(silent)}: NaN and fills such as {USUAL_FILL} count "
            "as that."
        )
    name = name or as_paths(image)[0].stem
    return Scene(
        name,
        imagery,
        label_map,
        labels_path,
        SceneSource.of(name, image, labels, options, as_tagged),
        {reason: pixels for reason, pixels in masked.items() if pixels},
        tuple(notes),
        coverage.preview,
    )


def _assumes_fill(path: Path) -> bool:
    with open_raster(path) as dataset:
        return dataset.nodata is None and Bands.of_image(dataset).may_be_filled
