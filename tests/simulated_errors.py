"""Maps whose errors clump, with or without a region where they are likelier."""

import numpy as np
from scipy import ndimage, stats

from spatialfair_core.audit.scored_map import ScoredMap
from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.legend import LabelClass, Legend

LEGEND = Legend(tuple(LabelClass(k, f"Crop {k}", "#808080") for k in range(4)))


def smooth_field(rng: np.random.Generator, size: int, blur: float) -> np.ndarray:
    """Uniform on 0 to 1 at every pixel, and correlated by a Gaussian kernel of `blur` pixels."""
    noise = ndimage.gaussian_filter(rng.normal(size=(size, size)), blur, mode="wrap")
    return stats.norm.cdf(noise / noise.std() if not blur else noise * np.sqrt(4 * np.pi) * blur)


def clumped_map(
    seed: int, blur: float, *, size: int = 256, planted: float = 0, ragged: bool = False
) -> ScoredMap:
    """One pixel in five is wrong, and `planted` more in the north-east quarter.

    A `ragged` map has a round coast, and only 60% of its pixels are scored.
    """
    rng = np.random.default_rng(seed)
    truth = (4 * smooth_field(rng, size, 6)).astype("uint8").clip(max=3)
    rows, cols = np.indices(truth.shape) / size
    wrong = smooth_field(rng, size, blur) < 0.2 + planted * ((rows < 0.5) & (cols >= 0.5))
    predicted = (truth + wrong * rng.integers(1, 4, truth.shape)).astype("uint8") % 4
    if ragged:
        truth[(np.hypot(rows - 0.5, cols - 0.5) > 0.5) | (rng.random(truth.shape) < 0.4)] = MASKED
    labels, prediction = (ClassMap(Frame(size, size), LEGEND, each) for each in (truth, predicted))
    return ScoredMap("Simulated", labels, prediction, labels, labels)
