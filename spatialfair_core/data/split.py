"""Which pixels train, which choose checkpoints, and which give the final scores."""

from dataclasses import dataclass, replace

import numpy as np

from spatialfair_core.choices import SplitKind
from spatialfair_core.data.block_sizes import MIN_BLOCKS, any_by_block
from spatialfair_core.data.observations import MASKED, Observations
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.data.scene import Scene
from spatialfair_core.errors import InputError

UNUSED, TRAINING, VALIDATION, TEST = range(4)
MIN_PIXELS = 150
MAX_BLOCK_SIZE = 32
# With no more labels than this, the repair of a finished map is cross-validated.
FEW_LABELS, FOLDS = 20_000, 5

_ONE_IN_FIVE = np.array([TRAINING, VALIDATION, TEST, TEST, TEST], np.uint8)
# The same shares, in the order in which a class with only a few fields needs them.
_BY_NEED = np.array([TRAINING, TEST, VALIDATION, TEST, TEST], np.uint8)


@dataclass(frozen=True, eq=False)
class Split:
    """Which pixels train, validate and test.

    `roles` is (height, width) uint8. All pixels of one of the `units` share a role. Where it
    is `cross_validated`, every label trains, and each is also held out in one of the `folds`.
    """

    roles: np.ndarray
    units: SamplingUnits
    cross_validated: bool = False

    def folds(self, labels: Observations, rng: np.random.Generator) -> np.ndarray:
        """Each label's fold. Units stay whole."""
        folds = self.units.deal(labels, FOLDS, rng)
        if folds.max() + 1 < FOLDS:
            raise _too_few_units(self.units)
        return folds


@dataclass(frozen=True, eq=False)
class Pixels:
    """n labelled pixels in raster order, with their (n, bands) `features`; NaN is missing."""

    labels: Observations
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)


def split_scene(
    scene: Scene, kind: SplitKind, rng: np.random.Generator, block_size: int | None = None
) -> Split:
    """20% training, 20% validation and 60% test, of the pixels, the fields or square blocks."""
    scene.frame.check_fits_in_memory(scene.name)
    if scene.pixels < MIN_PIXELS:
        raise InputError(
            f"{scene.labels_path.name} has {scene.pixels} usable pixels, and training needs "
            f"{MIN_PIXELS}. Use a larger area or more labels."
        )
    valid = scene.labels.raster() != MASKED
    size = block_size or (MAX_BLOCK_SIZE if kind == "blocks" else 1)
    units = SamplingUnits(scene.labels, size, None if kind == "random" else scene.field_noun)
    while not block_size and units.block_size > 2 and _count(units, valid) < MIN_BLOCKS:
        units = replace(units, block_size=units.block_size // 2)
    if scene.is_finished_map and scene.labels.count() <= FEW_LABELS:
        return Split(valid * np.uint8(TRAINING), units, cross_validated=True)
    if units.whole_fields:
        return _split_fields(scene, units, rng)
    size = units.block_size
    occupied = any_by_block(valid, size)
    count = np.count_nonzero(occupied)
    if count < len(_ONE_IN_FIVE):
        raise _too_few_units(units)
    dealt = np.tile(_ONE_IN_FIVE, count // len(_ONE_IN_FIVE) + 1)[:count]
    rng.shuffle(dealt)
    roles = np.zeros(occupied.shape, np.uint8)
    roles[occupied] = dealt
    if size > 1:
        roles = roles.repeat(size, 0).repeat(size, 1)[: valid.shape[0], : valid.shape[1]] * valid
    return Split(roles, units)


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


def _count(units: SamplingUnits, valid: np.ndarray) -> int:
    if units.whole_fields:
        return len(np.unique(units.of_field[units.field_pixels > 0]))
    return int(np.count_nonzero(any_by_block(valid, units.block_size)))


def _too_few_units(units: SamplingUnits) -> InputError:
    return InputError(
        f"The labels lie in under 5 {units.title}, too few to test on unseen ground. Add labels "
        "elsewhere, or choose the random split."
    )


def _split_fields(scene: Scene, units: SamplingUnits, rng: np.random.Generator) -> Split:
    """Units are dealt class by class, so that each class has a field to be learnt from."""
    labels, labelled = scene.labels, units.field_pixels > 0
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
