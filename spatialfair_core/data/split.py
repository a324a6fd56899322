"""Which pixels train, which choose checkpoints, and which give the final scores."""

from dataclasses import dataclass, replace

import numpy as np

from spatialfair_core.choices import SplitKind
from spatialfair_core.data.class_maps import MASKED
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.data.scene import Scene
from spatialfair_core.errors import InputError

UNUSED, TRAINING, VALIDATION, TEST = range(4)
MIN_PIXELS = 150
MAX_BLOCK_SIZE = 32
MIN_BLOCKS = 100

_ONE_IN_FIVE = np.array([TRAINING, VALIDATION, TEST, TEST, TEST], np.uint8)
# The same shares, in the order in which a class with only a few fields needs them.
_BY_NEED = np.array([TRAINING, TEST, VALIDATION, TEST, TEST], np.uint8)


@dataclass(frozen=True, eq=False)
class Split:
    """`roles` is (height, width) uint8. All pixels of one of the `units` share a role."""

    roles: np.ndarray
    units: SamplingUnits


@dataclass(frozen=True, eq=False)
class Pixels:
    """n labelled pixels in raster order. `features` is (n, bands), with NaN where missing."""

    rows: np.ndarray
    cols: np.ndarray
    classes: np.ndarray
    features: np.ndarray
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.classes)


def split_scene(scene: Scene, kind: SplitKind, rng: np.random.Generator) -> Split:
    """20% training, 20% validation and 60% test, of the pixels, the fields or square blocks."""
    if scene.pixels < MIN_PIXELS:
        raise InputError(
            f"{scene.labels_path.name} has {scene.pixels} usable pixels, and training needs "
            f"{MIN_PIXELS}. Use a larger area or more labels."
        )
    if scene.labels.fields is not None and kind != "random":
        return _split_fields(scene, kind, rng)
    valid = scene.labels.classes != MASKED
    size = MAX_BLOCK_SIZE if kind == "blocks" else 1
    while size > 2 and np.count_nonzero(_any_by_block(valid, size)) < MIN_BLOCKS:
        size //= 2
    occupied = _any_by_block(valid, size)
    count = np.count_nonzero(occupied)
    dealt = np.tile(_ONE_IN_FIVE, count // len(_ONE_IN_FIVE) + 1)[:count]
    rng.shuffle(dealt)
    roles = np.zeros(occupied.shape, np.uint8)
    roles[occupied] = dealt
    if size > 1:
        roles = roles.repeat(size, 0).repeat(size, 1)[: valid.shape[0], : valid.shape[1]] * valid
    return Split(roles, SamplingUnits(scene.labels, size))


def gather(
    scene: Scene, split: Split, limits: dict[int, int], rng: np.random.Generator
) -> dict[int, Pixels]:
    """Read the pixels of each role in `limits`, thinned at random to about that many."""
    labels = scene.labels
    roles = split.roles[labels.points.rows, labels.points.cols] if labels.points else split.roles
    shares = {role: limit / np.count_nonzero(roles == role) for role, limit in limits.items()}
    found: dict[int, list[list[np.ndarray]]] = {role: [] for role in limits}
    for strip, values in scene.imagery.strips():
        seen = labels.observed(strip)
        for role, share in shares.items():
            chosen = np.flatnonzero(seen.pick(split.roles[strip], strip.start) == role)
            if share < 1:
                chosen = chosen[rng.random(len(chosen)) < share]
            own = seen.take(chosen)
            columns = [own.rows, own.cols, own.classes, own.pick(values, strip.start).T]
            found[role].append(columns if own.weights is None else [*columns, own.weights])
    return {
        role: Pixels(*(np.ascontiguousarray(np.concatenate(f)) for f in zip(*parts, strict=True)))
        for role, parts in found.items()
    }


def _split_fields(scene: Scene, kind: SplitKind, rng: np.random.Generator) -> Split:
    """Units are dealt class by class, so that each class has a field to be learnt from."""
    labels = scene.labels
    units = SamplingUnits(labels, MAX_BLOCK_SIZE if kind == "blocks" else 1, scene.field_noun)
    labelled = units.field_pixels > 0
    while units.block_size > 2 and len(np.unique(units.of_field[labelled])) < MIN_BLOCKS:
        units = replace(units, block_size=units.block_size // 2)
    _, first, unit = np.unique(units.of_field[labelled], return_index=True, return_inverse=True)
    classes, dealt = units.field_classes[labelled][first], np.zeros(len(first), np.uint8)
    for position in np.unique(classes):
        own = rng.permutation(np.flatnonzero(classes == position))
        dealt[own] = np.resize(_BY_NEED, len(own))
    if VALIDATION not in dealt:
        raise InputError(
            f"{scene.labels_path.name} has under 3 {units.whole_fields} of every class, and it "
            "takes 3 to train, validate and test on different ones. Add labels, or choose the "
            "random split, which tests on those that it trains on."
        )
    by_field = np.zeros(len(labelled), np.uint8)
    by_field[labelled] = dealt[unit]
    return Split(by_field[labels.fields] * (labels.classes != MASKED), units)


def _any_by_block(valid: np.ndarray, size: int) -> np.ndarray:
    if size == 1:
        return valid
    for axis in (0, 1):
        valid = np.logical_or.reduceat(valid, np.arange(0, valid.shape[axis], size), axis)
    return valid
