"""Which pixels train, which choose checkpoints, and which give the final scores."""

from dataclasses import dataclass, replace

import numpy as np

from spatialfair_core.choices import SplitKind
from spatialfair_core.data.observations import MASKED, Observations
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
    """Which pixels train, validate and test.

    `roles` is (height, width) uint8. All pixels of one of the `units` share a role.
    """

    roles: np.ndarray
    units: SamplingUnits


@dataclass(frozen=True, eq=False)
class Pixels:
    """n labelled pixels in raster order, with their (n, bands) `features`; NaN is missing."""

    labels: Observations
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)


def split_scene(scene: Scene, kind: SplitKind, rng: np.random.Generator) -> Split:
    """20% training, 20% validation and 60% test, of the pixels, the fields or square blocks."""
    if scene.pixels < MIN_PIXELS:
        raise InputError(
            f"{scene.labels_path.name} has {scene.pixels} usable pixels, and training needs "
            f"{MIN_PIXELS}. Use a larger area or more labels."
        )
    if scene.labels.fields is not None and kind != "random":
        return _split_fields(scene, kind, rng)
    valid = scene.labels.raster() != MASKED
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
    roles = labels.read().where().pick(split.roles) if labels.points else split.roles
    shares = {role: limit / np.count_nonzero(roles == role) for role, limit in limits.items()}
    if labels.weights is not None:  # with a mean of 1, so that no rate depends on their unit
        mean = labels.weights[labels.values != MASKED].mean()
        labels = replace(labels, weights=(labels.weights / mean).astype(np.float32))
    found: dict[int, list[Pixels]] = {role: [] for role in limits}
    for strip, values in scene.imagery.strips():
        batch = labels.read(strip)
        roles = batch.pick(split.roles[strip], strip.start)
        for role, share in shares.items():
            chosen = np.flatnonzero((roles == role) & batch.known)
            if share < 1:
                chosen = chosen[rng.random(len(chosen)) < share]
            own = batch.take(chosen)
            found[role].append(Pixels(own, own.pick(values, strip.start).T))
    return {
        role: Pixels(
            Observations.joined([each.labels for each in parts]),
            np.ascontiguousarray(np.concatenate([each.features for each in parts])),
        )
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
    return Split(by_field[labels.fields] * (labels.raster() != MASKED), units)


def _any_by_block(valid: np.ndarray, size: int) -> np.ndarray:
    if size == 1:
        return valid
    for axis in (0, 1):
        valid = np.logical_or.reduceat(valid, np.arange(0, valid.shape[axis], size), axis)
    return valid
