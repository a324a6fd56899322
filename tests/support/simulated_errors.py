"""Maps whose true error rates are known, and whose errors clump."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage, stats

from spatialfair_core.data.layers import NO_CLASSES, Layer
from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.frame import Frame
from tests.support import oracle

RARE = 1


def crops(count: int) -> Legend:
    return Legend(tuple(LabelClass(k, f"Crop {k}", "#808080") for k in range(count)))


def smooth_field(rng: np.random.Generator, size: int, *blurs: float) -> np.ndarray:
    """Uniform on 0 to 1 at every pixel, and correlated by Gaussian kernels of `blurs` pixels."""
    total = np.zeros((size, size))
    for blur in blurs:
        noise = ndimage.gaussian_filter(rng.normal(size=(size, size)), blur, mode="wrap")
        total += noise / noise.std() if not blur else noise * np.sqrt(4 * np.pi) * blur
    return stats.norm.cdf(total / np.sqrt(len(blurs)))


@dataclass(frozen=True)
class Simulation:
    """A share `rate` of the pixels is wrong, and `planted` more in the north-east quarter.

    blur, wide_blur: the size of the errors' clumps, and of a second, wider kind.
    patches: the size of the classes' patches.
    rare: class RARE has this share of the ground, and is mapped in error as seldom.
    sample: which pixels are scored. `ragged` is 60% of them within a round coast. `points` is
        1,500 at random, and `by class` and `by region` as many with weights, stratified by mapped
        class or eight times as dense in the west. `fields` is 400 squares of many sizes, each
        right or wrong as a whole.
    """

    seed: int
    blur: float = 0
    wide_blur: float = 0
    size: int = 256
    rate: float = 0.2
    planted: float = 0
    classes: int = 4
    patches: float = 6
    rare: float = 0
    sample: str = "all"

    @cached_property
    def scored(self) -> ScoredMap:
        rng, truth = np.random.default_rng([self.seed, 1]), self.truth
        luck = smooth_field(rng, self.size, self.blur, *filter(None, [self.wide_blur]))
        if self.sample == "fields":
            luck = luck.ravel()[self._fields]
        mistaken = (rng.random(truth.shape)[..., None] > self._mistakes.cumsum(1)[truth]).sum(-1)
        predicted = np.where(luck < self._rates, mistaken, truth).astype("uint8")
        chances = self._chances(predicted)
        kept = rng.random(truth.shape) < chances
        weights = None
        if self.sample in ("by class", "by region"):
            weights = (1 / chances / np.mean(1 / chances[kept])).astype("float32")
        prediction = Layer(Frame(self.size, self.size), crops(self.classes), predicted)
        labels = replace(prediction, values=np.where(kept, truth, MASKED), weights=weights)
        if self.sample == "fields":
            labels = replace(labels, fields=self._fields)
        return ScoredMap("Simulated", labels, prediction, labels, labels)

    @cached_property
    def truth(self) -> np.ndarray:
        rng = np.random.default_rng([self.seed, 0])
        field = smooth_field(rng, self.size, self.patches)
        truth = np.searchsorted(self._shares.cumsum()[:-1], field)
        if self.rare:  # in patches of its own, and not in rings between two other classes
            truth[truth == RARE] = 0
            truth[smooth_field(rng, self.size, self.patches / 3) < self.rare] = RARE
        truth = truth.astype("uint8")
        return truth.ravel()[self._fields] if self.sample == "fields" else truth

    def true_scores(self, kind: str, rows: int, cols: int) -> np.ndarray:
        """Each cell's score, from the confusions that are expected on its labelled ground."""
        zones = oracle.grid_zones(self.truth.shape, rows, cols)
        ground = np.ones(zones.shape, bool)
        if self.sample in ("ragged", "fields"):
            ground = self._chances(self.truth) > 0
        cells, size = (zones * self.classes + self.truth)[ground], rows * cols * self.classes
        true, wrong = (
            np.bincount(cells, weights, size).reshape(-1, self.classes)
            for weights in (None, self._rates[ground])
        )
        right = (true - wrong)[..., None] * np.eye(self.classes)
        expected = wrong[..., None] * self._mistakes + right
        if kind in ("macro", "iou"):  # over the classes that are true or predicted in the cell
            mapped = (zones * self.classes + self.scored.prediction.values)[ground]
            expected *= (true + np.bincount(mapped, None, size).reshape(true.shape) > 0)[:, None]
        return np.array([oracle.score_of_confusion(each, kind) for each in expected])

    @property
    def _shares(self) -> np.ndarray:
        shares = np.ones(self.classes)
        if self.rare:
            shares[RARE] = self.rare * (self.classes - 1) / (1 - self.rare)
        return shares / shares.sum()

    @property
    def _mistakes(self) -> np.ndarray:
        """What a wrong pixel of each class is mapped as."""
        others = self._shares * (1 - np.eye(self.classes))
        return others / others.sum(axis=1, keepdims=True)

    @property
    def _rates(self) -> np.ndarray:
        rows, cols = np.indices((self.size, self.size)) / self.size
        return self.rate + self.planted * ((rows < 0.5) & (cols >= 0.5))

    @cached_property
    def _fields(self) -> np.ndarray:
        """The flat position of each field's first pixel, and 0 outside the fields."""
        rng, fields = np.random.default_rng([self.seed, 2]), np.zeros((self.size,) * 2, int)
        sides = (2 + rng.lognormal(1, 0.7, 400)).astype(int).clip(max=self.size // 8)
        for side in np.sort(sides)[::-1]:
            top, left = rng.integers(1, self.size - side, 2)
            fields[top : top + side, left : left + side] = top * self.size + left
        return fields

    def _chances(self, predicted: np.ndarray) -> np.ndarray:
        rows, cols = np.indices(predicted.shape) / self.size
        if self.sample == "ragged":
            return 0.6 * (np.hypot(rows - 0.5, cols - 0.5) <= 0.5)
        if self.sample == "fields":
            return 1.0 * (self._fields > 0)
        density = np.ones(predicted.shape)
        if self.sample == "all":
            return density
        if self.sample == "by class":
            density = 1 / np.bincount(predicted.ravel())[predicted]
        if self.sample == "by region":
            density = np.where(cols < 0.5, 8.0, 1.0)
        return (1500 * density / density.sum()).clip(max=1)


@dataclass(frozen=True)
class MeasuredSimulation:
    """A measurement whose errors follow Student's t with this many degrees of `freedom`.

    They clump by `blur`, and are a share `planted` larger in the north-east quarter.
    """

    seed: int
    blur: float = 0
    size: int = 256
    freedom: float = 30
    planted: float = 0

    @cached_property
    def scored(self) -> ScoredMap:
        rng, frame = np.random.default_rng(self.seed), Frame(self.size, self.size)
        truth = 100 * smooth_field(rng, self.size, 6)
        levels = stats.norm.cdf(np.linspace(-6, 6, 601))  # the exact quantiles are slow
        errors = np.interp(smooth_field(rng, self.size, self.blur), levels, self._t.ppf(levels))
        labels, prediction = (
            Layer(frame, NO_CLASSES, each.astype("float32"))
            for each in (truth, truth + errors * self._scale)
        )
        return ScoredMap("Simulated", labels, prediction, labels, labels)

    def true_scores(self, kind: str, rows: int, cols: int) -> np.ndarray:
        zones = oracle.grid_zones(self._scale.shape, rows, cols).ravel()
        nu = self.freedom
        mean_size = 2 * nu * self._t.pdf(0) / (nu - 1)
        return mean_size * np.bincount(zones, self._scale.ravel()) / np.bincount(zones)

    @cached_property
    def _t(self):
        return stats.t(self.freedom)

    @property
    def _scale(self) -> np.ndarray:
        rows, cols = np.indices((self.size, self.size)) / self.size
        return 1 + self.planted * ((rows < 0.5) & (cols >= 0.5))


def clumped_map(seed: int, blur: float, **options) -> ScoredMap:
    return Simulation(seed, blur, **options).scored
