"""An image and its labels, aligned and masked."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.class_maps import MASKED, USUAL_NODATA, ClassMap, read_class_map
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.imagery import Imagery, has_data
from spatialfair_core.scenes.legend import Legend
from spatialfair_core.scenes.rasters import open_raster, shares_grid

StrPath = str | PathLike[str]
PREVIEW_SIZE = 1400


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything lies on the label raster's grid.

    `labels` is masked wherever a pixel cannot be scored, and `masked` counts those pixels by
    reason. `notes` say what was assumed. `preview` is three bands, thinned for display.
    """

    name: str
    imagery: Imagery
    labels: ClassMap
    labels_path: Path
    ignore: tuple[int, ...]
    masked: dict[str, int]
    notes: tuple[str, ...]
    preview: np.ndarray

    @property
    def frame(self) -> Frame:
        return self.labels.frame

    @property
    def legend(self) -> Legend:
        return self.labels.legend

    @property
    def pixels(self) -> int:
        """The number of pixels with both image data and a label."""
        return self.frame.height * self.frame.width - sum(self.masked.values())


def load_scene(
    image: StrPath | Sequence[StrPath],
    labels: StrPath,
    *,
    ignore: Collection[int] = (),
    name: str | None = None,
) -> Scene:
    """Read an image (one file, or several whose bands are stacked) and its label raster.

    The image is resampled to the labels' grid where the two differ. Label values in `ignore`
    are masked; 0 is a class unless it is ignored or declared as nodata.
    """
    paths = as_paths(image)
    labels_path = Path(labels).expanduser()
    first_grid = Imagery.open(paths).frame
    label_map = read_class_map(labels_path)
    notes = []

    if label_map.frame.crs is None and first_grid.crs and shares_grid(first_grid, label_map.frame):
        label_map = replace(label_map, frame=first_grid)
        notes.append(f"{labels_path.name} has no CRS, so it takes the image's place on the map.")
    notes += alignment_notes(paths, labels_path, label_map.frame)
    imagery = Imagery.open(paths, label_map.frame)

    label_map, assumed, masked = usable_labels(label_map, labels_path, ignore)
    notes += assumed
    preview, with_gaps = _mask_by_image(label_map, imagery, labels_path)
    if with_gaps:
        notes.append(f"{with_gaps:,} pixels lack some bands, which are filled with band averages.")
    counts = label_map.pixel_counts()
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
    masked["No image data"] = label_map.classes.size - sum(masked.values()) - int(counts.sum())
    return Scene(
        name or paths[0].stem,
        imagery,
        label_map,
        labels_path,
        tuple(sorted(ignore)),
        {reason: pixels for reason, pixels in masked.items() if pixels},
        tuple(notes),
        preview,
    )


def usable_labels(
    labels: ClassMap, path: Path, ignore: Collection[int]
) -> tuple[ClassMap, list[str], dict[str, int]]:
    """Mask the values that mean "unknown". Also returns notes, and masked pixels by reason."""
    values = [entry.value for entry in labels.legend.classes]
    undeclared = [value for value in USUAL_NODATA if value in values and value not in ignore]
    notes = [f"In {path.name}, {value} was taken to mean no data." for value in undeclared]
    labels = labels.without(undeclared)
    unlabelled = np.count_nonzero(labels.classes == MASKED)
    labels = labels.without(ignore)
    if not len(labels.legend):
        raise InputError(
            f"{path.name} has no valid pixels: every one is nodata, ignored or off the scene. "
            "Check its place, its nodata value and the values to ignore."
        )
    ignored = np.count_nonzero(labels.classes == MASKED) - unlabelled
    return labels, notes, {"No label": int(unlabelled), "Ignored label": int(ignored)}


def as_paths(files: StrPath | Sequence[StrPath]) -> list[Path]:
    listed = [files] if isinstance(files, str | PathLike) else files
    return [Path(file).expanduser() for file in listed]


def preview_step(frame: Frame) -> int:
    """Previews hold every n-th row and column."""
    return math.ceil(max(frame.shape) / PREVIEW_SIZE)


def alignment_notes(paths: list[Path], labels_path: Path, frame: Frame) -> list[str]:
    resampled = []
    for path in paths:
        with open_raster(path) as dataset:
            source = Frame.of(dataset)
        if shares_grid(source, frame):
            continue
        resampled.append(path.name)
        if source.on_earth and frame.on_earth and not _may_overlap(source, frame):
            raise InputError(
                f"{path.name} and {labels_path.name} do not overlap: they lie around "
                f"{_place(source)} and {_place(frame)}. Check that both show the same area, and "
                "that each has the right CRS."
            )
    return [f"{', '.join(resampled)}: resampled to the labels' grid."] if resampled else []


def _may_overlap(source: Frame, frame: Frame) -> bool:
    for one, other in ((source, frame), (frame, source)):
        ring = shapely.get_coordinates(one.outline.segmentize(max(one.shape) / 16))
        placed = other.from_world(one.to_world(ring))
        placed = placed[np.isfinite(placed).all(axis=1)]
        if shapely.multipoints(placed).envelope.intersects(other.outline):
            return True
    return False


def _place(frame: Frame) -> str:
    lon, lat = frame.to_world(np.array([[frame.width / 2, frame.height / 2]]))[0]
    return f"{abs(lat):.2f}°{'N' if lat >= 0 else 'S'} {abs(lon):.2f}°{'E' if lon >= 0 else 'W'}"


def _mask_by_image(labels: ClassMap, imagery: Imagery, labels_path: Path) -> tuple[np.ndarray, int]:
    """Mask labels in place where the image is empty. Returns the preview, and pixels with gaps."""
    step, shown = preview_step(labels.frame), _display_bands(imagery.band_names)
    first_bands = np.cumsum([0, *imagery.bands_per_file[:-1]])
    file_meets_labels = np.zeros(len(imagery.paths), bool)
    preview, with_gaps = [], 0
    for rows, values in imagery.strips():
        classes = labels.classes[rows]
        classes[~has_data(values)] = MASKED
        usable = ~np.isnan(values) & (classes != MASKED)
        file_meets_labels |= np.logical_or.reduceat(usable.any(axis=(1, 2)), first_bands)
        with_gaps += int(np.count_nonzero(usable.any(axis=0) & ~usable.all(axis=0)))
        preview.append(values[shown, -rows.start % step :: step, ::step])
    if not file_meets_labels.all():
        raise InputError(
            f"{imagery.paths[file_meets_labels.argmin()].name} has no valid pixels where "
            f"{labels_path.name} has labels. Check that the two overlap, and the image's nodata "
            "value."
        )
    return np.concatenate(preview, axis=1), with_gaps


def _display_bands(band_names: tuple[str, ...]) -> list[int]:
    names = [name.casefold() for name in band_names]
    if {"red", "green", "blue"} <= set(names):
        return [names.index(colour) for colour in ("red", "green", "blue")]
    if len(names) > 13 or "ndvi" in names[0]:  # neighbours would look alike, and so grey
        return [len(names) // 4, len(names) // 2, 3 * len(names) // 4]
    if len(names) > 3:
        return [2, 1, 0]  # multispectral sensors order their bands from blue upward
    return [0, 1, 2] if len(names) == 3 else [0, 0, 0]
