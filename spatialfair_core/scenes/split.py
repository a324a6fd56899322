"""Which pixels train, which choose checkpoints, and which give the final scores."""

from dataclasses import dataclass

import numpy as np

from spatialfair_core.choices import SplitKind
from spatialfair_core.errors import InputError
from spatialfair_core.scenes.class_maps import MASKED
from spatialfair_core.scenes.scene import Scene

UNUSED, TRAINING, VALIDATION, TEST = range(4)
MIN_PIXELS = 150
MAX_BLOCK_SIZE = 32
MIN_BLOCKS = 100

_ONE_IN_FIVE = np.array([TRAINING, VALIDATION, TEST, TEST, TEST], np.uint8)


@dataclass(frozen=True, eq=False)
class Split:
    """`roles` is (height, width) uint8. `block_size` is the side of the unit that was sampled."""

    roles: np.ndarray
    block_size: int


@dataclass(frozen=True, eq=False)
class Pixels:
    """n labelled pixels in raster order. `features` is (n, bands), with NaN where missing."""

    rows: np.ndarray
    cols: np.ndarray
    classes: np.ndarray
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.classes)


def split_scene(scene: Scene, kind: SplitKind, rng: np.random.Generator) -> Split:
    """20% training, 20% validation and 60% test, of the pixels or of square blocks."""
    if scene.pixels < MIN_PIXELS:
        raise InputError(
            f"{scene.labels_path.name} has {scene.pixels} usable pixels, and training needs "
            f"{MIN_PIXELS}. Use a larger area or more labels."
        )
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
    return Split(roles, size)


def gather(
    scene: Scene, split: Split, limits: dict[int, int], rng: np.random.Generator
) -> dict[int, Pixels]:
    """Read the pixels of each role in `limits`, thinned at random to about that many."""
    shares = {role: limit / np.count_nonzero(split.roles == role) for role, limit in limits.items()}
    found: dict[int, list[tuple[np.ndarray, ...]]] = {role: [] for role in limits}
    for strip, values in scene.imagery.strips():
        for role, share in shares.items():
            chosen = np.flatnonzero(split.roles[strip] == role)
            if share < 1:
                chosen = chosen[rng.random(len(chosen)) < share]
            rows, cols = np.divmod(chosen, scene.frame.width)
            classes = scene.labels.classes[strip][rows, cols]
            found[role].append((rows + strip.start, cols, classes, values[:, rows, cols].T))
    return {
        role: Pixels(*(np.ascontiguousarray(np.concatenate(f)) for f in zip(*parts, strict=True)))
        for role, parts in found.items()
    }


def _any_by_block(valid: np.ndarray, size: int) -> np.ndarray:
    if size == 1:
        return valid
    for axis in (0, 1):
        valid = np.logical_or.reduceat(valid, np.arange(0, valid.shape[axis], size), axis)
    return valid
