"""Whether an image is in the units that a model was trained on.

Other ground or another season moves each band in its own way, and seldom far. Other units move
every band the same way, or one band very far, or keep a band's shape and change only its scale.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.io.imagery import Imagery, has_data
from spatialfair_core.training.networks import Scaling

_SAMPLED_STRIPS, _SAMPLED_VALUES = 4, 2_000_000
# Factors between the sizes of the new values and of those in training.
_ALL_BANDS, _ANY_BAND, _DOUBTFUL = 8, 200, 1.8
# Smaller factors suffice where the spread has changed by the same one.
_ALL_BANDS_ALIKE, _ANY_BAND_ALIKE = 3, 8
# Two factors whose ratio is below these are alike, or the same.
_ALIKE, _SAME = 1.25, 1.03
# Distances between the means, in standard deviations of the training pixels.
_UNFAMILIAR, _SHIFTED = 3, 20


@dataclass(frozen=True, eq=False)
class BandValues:
    """Each band's mean and standard deviation, which is NaN where it is not known."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def in_training(cls, scaling: Scaling) -> Self:
        # A spread of 1 stands for a constant band, or for a user's trained module.
        spread = scaling.spread.double().numpy()
        return cls(scaling.mean.double().numpy(), np.where(spread == 1, np.nan, spread))

    @property
    def size(self) -> np.ndarray:
        """The root mean square."""
        return np.hypot(self.mean, np.nan_to_num(self.spread))


@dataclass(frozen=True, eq=False)
class UnitCheck:
    """How an image's values compare with those in training.

    Band numbers from 0: those `in_other_units`, and those that are merely `unfamiliar`.
    """

    trained: BandValues
    found: BandValues
    in_other_units: list[int]
    unfamiliar: list[int]


def check_units(scaling: Scaling, imagery: Imagery) -> UnitCheck:
    """Compare a sample of the image with the training pixels. Empty bands are passed over."""
    trained, bands = BandValues.in_training(scaling), _sample(imagery)
    mean, spread, lowest, bulk = np.array([_statistics(band) for band in bands]).T
    found = BandValues(mean, spread)
    # With no spread, a mean tells a band's size only if the band has one sign.
    known = (found.size > 0) & (np.isfinite(trained.spread) | ((trained.mean > 0) & (lowest >= 0)))
    with np.errstate(divide="ignore", invalid="ignore"):
        factor, stretch = found.size / trained.size, found.spread / trained.spread
        # A few bright or undeclared pixels must not make the whole band look large.
        factor = np.where(factor > 1, np.clip(bulk / trained.size, 1, factor), factor)
        distance = abs(found.mean - trained.mean) / trained.spread
        rescaled = _beyond(found.size / trained.size / stretch) < _SAME
        other = (_beyond(factor) > _ANY_BAND) | (rescaled & (_beyond(factor) > _ANY_BAND_ALIKE))
        other |= (distance > _SHIFTED) & (_beyond(stretch) < _ALIKE)
        unfamiliar = distance > _UNFAMILIAR
        if known.any():
            other |= _all_converted(factor[known], stretch[known])
            unfamiliar |= _common_factor(factor[known]) > _DOUBTFUL
    return UnitCheck(
        trained, found, np.flatnonzero(other & known).tolist(), np.flatnonzero(unfamiliar).tolist()
    )


def _all_converted(factor: np.ndarray, stretch: np.ndarray) -> bool:
    """Whether all bands look multiplied by one number, or shifted by one, or both."""
    common = _common_factor(factor)
    if common > _ALL_BANDS:
        return True
    if len(stretch) < 2 or common == 1:
        return False
    unevenness = stretch.max() / stretch.min()
    scaled = unevenness < _ALIKE and min(common, _common_factor(stretch)) > _ALL_BANDS_ALIKE
    shifted = unevenness < _SAME and _beyond(factor).max() > _ALL_BANDS_ALIKE
    return bool(scaled or shifted)


def _common_factor(factors: np.ndarray) -> float:
    """The least by which all have grown, or all have shrunk. Otherwise 1."""
    return float(np.nanmax([1, factors.min(), 1 / factors.max()]))


def _beyond(factor: np.ndarray) -> np.ndarray:
    """A factor or its inverse, whichever is at least 1."""
    return np.maximum(factor, 1 / factor)


def _statistics(band: np.ndarray) -> tuple[float, ...]:
    """The mean, the standard deviation, the lowest value, and the upper quartile of the sizes."""
    if not len(values := band[np.isfinite(band)].astype(float)):
        return (np.nan,) * 4
    return values.mean(), values.std(), values.min(), np.quantile(abs(values), 0.75)


def _sample(imagery: Imagery) -> np.ndarray:
    """(bands, pixels) values, from strips that are spread over the image and have data."""
    ranges, bands = imagery.row_ranges(), len(imagery.band_names)
    step, parts = max(1, len(ranges) // _SAMPLED_STRIPS), [np.empty((bands, 0))]
    for first in np.roll(np.arange(step), -(step // 2)):
        for rows in ranges[first::step]:
            ((_, values),) = imagery.strips(rows)
            # Where every band is 0, it is the frame round a scene.
            pixels = np.flatnonzero(has_data(values) & values.any(axis=0))
            most = _SAMPLED_VALUES // _SAMPLED_STRIPS // bands
            parts.append(values.reshape(bands, -1)[:, pixels[:: 1 + len(pixels) // most]])
        if any(part.size for part in parts):
            break
    return np.concatenate(parts, axis=1)
