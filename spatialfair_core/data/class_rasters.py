"""Reading rasters of classes into one byte a pixel."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np
from affine import Affine
from PIL import Image

from spatialfair_core.arrays import runs_of
from spatialfair_core.data.class_writer import DEMONSTRATION
from spatialfair_core.data.layers import MAX_CLASSES, Layer, translated
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.previews import preview_step, thinned
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import read_bytes, read_strips
from spatialfair_core.io.bands import Bands
from spatialfair_core.io.rasters import frame_of, open_raster
from spatialfair_core.workers import parallel_map

MANY_CLASSES = 50


class MeasurementError(InputError):
    """A raster that was to hold classes looks like a measurement."""


def read_notice(path: Path) -> str | None:
    """A map from a demonstration of bias says so in its tags."""
    with open_raster(path) as dataset:
        return DEMONSTRATION if DEMONSTRATION in dataset.tags().values() else None


def read_class_map(path: Path, frame: Frame | None = None) -> Layer:
    """Read a one-band raster of whole numbers, on its own grid or on `frame`."""
    own = class_frame(path)
    (frame := frame or own).check_fits_in_memory(path.name)
    return join_strips(
        path, frame, list(parallel_map(partial(read_class_strip, path, frame), frame.strips()))
    )


def read_classes_at(path: Path, points: Layer) -> Layer:
    """A raster's classes at a layer's points, with an overview. The raster is never held whole."""
    frame, step = points.frame, preview_step(points.frame)
    class_frame(path)
    strips = list(frame.strips(whole_tiles=True))

    def read(rows: slice) -> tuple[np.ndarray, list[int]]:
        codes, meanings = read_codes(path, frame, rows)
        kept = np.r_[points.read(rows).pick(codes, rows.start), thinned(codes, rows, step).ravel()]
        return renumbered(kept[:, None], meanings, _occurring(codes))

    parts = list(parallel_map(read, strips))
    refuse_measurement_among(path, frame, strips, parts)
    joined = join_strips(path, None, parts)
    sizes = [(len(points.read(s)), len(own)) for s, (own, _) in zip(strips, parts, strict=True)]
    is_point = np.concatenate([np.arange(size) < at_points for at_points, size in sizes])
    overview = joined.values[~is_point].reshape(-1, -(-frame.width // step))
    values = joined.values[is_point, 0]
    return Layer(frame, joined.legend, values, points=points.points, overview=overview)


def class_frame(path: Path) -> Frame:
    """The grid of a raster that is to be read as classes."""
    with open_raster(path) as dataset:
        if (bands := len(Bands.of_classes(dataset))) != 1:
            raise InputError(
                f"{path.name} has {bands or 'several'} bands, but a map of classes has one. "
                "Check that the files are not swapped. Only a model's map may hold probabilities: "
                "one band for each class, adding up to the same in every pixel."
            )
        frame = frame_of(dataset, path)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * frame.shape[::-1]
    if not np.isfinite(frame.to_world(corners)).all():
        raise InputError(
            f"{path.name} reaches past the edge of the Earth in its CRS, as a full disc does. "
            "Clip it, or reproject it to EPSG:4326."
        )
    return frame


def read_class_strip(path: Path, frame: Frame, rows: slice) -> tuple[np.ndarray, list[int]]:
    """Each pixel's position among the class values in a strip, or MASKED, and those values."""
    codes, meanings = read_codes(path, frame, rows)
    return renumbered(codes, meanings, _occurring(codes))


def _occurring(codes: np.ndarray) -> list[int]:
    """Pillow's histogram is several times quicker than NumPy's."""
    return np.flatnonzero(Image.fromarray(codes).histogram()).tolist()


def renumbered(
    codes: np.ndarray, meanings: dict[int, int], occurring: Collection[int]
) -> tuple[np.ndarray, list[int]]:
    """Codes as positions among the class values that occur, and those values."""
    used = sorted(meanings.keys() & occurring)
    positions = np.full(MASKED + 1, MASKED)
    positions[used] = range(len(used))
    return translated(codes, positions.tolist()), [meanings[code] for code in used]


def read_codes(path: Path, frame: Frame, rows: slice) -> tuple[np.ndarray, dict[int, int]]:
    """A strip as one byte a pixel, and the class value of each byte that has one."""
    if plain := read_bytes(path, frame, rows):
        raw, nodata = plain
        return raw, {value: value for value in range(MASKED + 1) if value != nodata}
    (strip,) = read_strips(path, frame, [rows], categorical=True)
    # Maps come in runs of one class, so only the first pixel of each run is looked up.
    (firsts,), lengths = runs_of(np.nan_to_num(strip, copy=False, nan=np.inf))
    found, runs = np.unique(firsts, return_inverse=True)
    _check_classes(path, found := found[np.isfinite(found)])
    runs = np.where(runs < len(found), runs, MASKED).astype(np.uint8)
    classes = np.repeat(runs, lengths)
    return classes.reshape(strip.shape[1:]), dict(enumerate(found.astype(int).tolist()))


def join_strips(
    path: Path, frame: Frame | None, strips: list[tuple[np.ndarray, list[int]]]
) -> Layer:
    """Strips from `read_class_strip` as one map. Thinned strips have no `frame`."""
    values = sorted({value for _, own in strips for value in own})
    _check_classes(path, np.array(values))
    classes = np.concatenate(
        [
            part if own == values else translated(part, [*map(values.index, own)])
            for part, own in strips
        ]
    )
    with open_raster(path) as dataset:
        layer = Layer(
            frame or Frame(len(classes), classes.shape[1]), Legend.read(dataset, values), classes
        )
    if frame:
        refuse_measurement(path, classes, values)
    return layer


def refuse_measurement(path: Path, classes: np.ndarray, values: list[int]) -> None:
    """Classes lie in patches, and do not mostly border the values next to their own."""
    if len(values) <= MANY_CLASSES:
        return
    step = 1 + len(classes) // 200
    sampled = classes[::step]
    across = _steps(sampled[:, :-1], sampled[:, 1:])
    down = _steps(classes[:-1:step], classes[1::step])
    rough = np.count_nonzero(across) > 0.7 * len(across)
    # Patches that are numbered in order also border the next value, but in one direction only.
    if rough or (_is_graded(across) and _is_graded(down)):
        raise _not_classes(path, f"{len(values)} values that change from pixel to pixel")


def refuse_measurement_among(
    path: Path, frame: Frame, strips: list[slice], samples: list[tuple[np.ndarray, list[int]]]
) -> None:
    """The same for a raster that was only sampled, by its strip with the most values."""
    richest = max(range(len(strips)), key=lambda at: len(samples[at][1]))
    if len(samples[richest][1]) > MANY_CLASSES:
        refuse_measurement(path, *read_class_strip(path, frame, strips[richest]))


def _steps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(first.astype(int) - second)[(first != MASKED) & (second != MASKED)]


def _is_graded(steps: np.ndarray) -> bool:
    changes = steps[steps > 0]
    return len(changes) > 0.02 * len(steps) and int(np.sum(changes <= 2)) > 0.8 * len(changes)


def _check_classes(path: Path, values: np.ndarray) -> None:
    if len(fractions := values[values % 1 != 0]):
        raise _not_classes(path, f"{fractions[0]:g}")
    if len(values) > MAX_CLASSES:
        raise _not_classes(path, f"over {MAX_CLASSES} different values")


def _not_classes(path: Path, cause: str) -> MeasurementError:
    cause = f"{path.name} holds {cause}, so it looks like a measurement and not a map of classes."
    fix = "Use a raster with one whole number for each class or, for two measurements,"
    return MeasurementError(f"{cause} {fix} the score mae.", f"{cause} {fix} choose “Load a map”.")


def read_overview(path: Path, legend: Legend) -> Layer:
    """A map of these classes, on a grid that is coarse enough to show."""
    frame = class_frame(path)
    step = preview_step(frame)
    shape = -(-frame.height // step), -(-frame.width // step)
    coarse = Frame(*shape, frame.transform @ Affine.scale(step), frame.crs)
    return read_class_map(path, coarse if step > 1 else frame).with_legend(legend)
