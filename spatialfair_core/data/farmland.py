"""Simulated farmland with a planted regional shift: a scene whose truth is known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from spatialfair_core.data.class_names import sidecar
from spatialfair_core.data.class_writer import write_classes
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.rasters import create_geotiff

SIZE = 256
DAYS = np.arange(90, 330, 20)
FIELD_SIZE = 6
LONGEST_DELAY = 40

# Name, colour, day of greening, day of harvest and peak greenness.
_CROPS = (
    ("Wheat", "#eda926", 105, 200, 0.70),
    ("Barley", "#f1e7b6", 125, 215, 0.65),
    ("Maize", "#2e8b57", 160, 265, 0.80),
    ("Soybean", "#74c365", 180, 280, 0.78),
    ("Pasture", "#56b4e9", 100, 300, 0.55),
)


@dataclass(frozen=True, kw_only=True)
class Farmland:
    """A simulated scene of crops.

    In a round region the season runs late, so that some crops there look like others. `east`,
    `south` and `radius` place the region, as shares of the scene's side. `strength` runs from 0, no
    shift, to 1, a delay of LONGEST_DELAY days.
    """

    east: float = 0.7
    south: float = 0.3
    radius: float = 0.18
    strength: float = 0.5
    seed: int = 0

    def __post_init__(self) -> None:
        shares = (self.east, self.south, self.strength)
        if not (all(0 <= share <= 1 for share in shares) and 0.02 <= self.radius <= 0.5):
            raise InputError("Place and strength run from 0 to 1, and the radius from 0.02 to 0.5.")

    @property
    def planted_region(self) -> shapely.Polygon:
        """In pixel space."""
        return shapely.Point(SIZE * self.east, SIZE * self.south).buffer(SIZE * self.radius)

    def write(self, folder: Path) -> tuple[Path, Path]:
        """Write image.tif (a band of greenness for each date) and labels.tif, and return them."""
        from scipy.spatial import KDTree  # slow to import, and rarely needed

        rng, frame = np.random.default_rng(self.seed), Frame(SIZE, SIZE)
        centres = rng.uniform(0, SIZE, (SIZE**2 // FIELD_SIZE**2, 2))
        pixels = np.stack(np.meshgrid(np.arange(SIZE), np.arange(SIZE)), -1) + 0.5
        field = KDTree(centres).query(pixels, p=np.inf)[1]  # this metric makes straight edges
        crop = rng.integers(len(_CROPS), size=len(centres))

        greening, harvest, peak = np.array([each[2:] for each in _CROPS])[crop].T
        planted = shapely.contains_xy(self.planted_region, *centres.T)
        delay = rng.normal(0, 5, len(centres)) + LONGEST_DELAY * self.strength * planted
        day = DAYS[:, None] - delay
        season = _rise(day - greening) - _rise(day - harvest)
        greenness = 0.15 + season * peak * rng.normal(1, 0.06, len(centres))
        noisy = greenness[:, field] + rng.normal(0, 0.07, (len(DAYS), SIZE, SIZE))

        folder.mkdir(parents=True, exist_ok=True)
        image, labels = folder / "image.tif", folder / "labels.tif"
        with create_geotiff(image, frame, count=len(DAYS), dtype="uint8") as out:
            out.write((100 * noisy).round().clip(0, 255).astype("uint8"))
            out.descriptions = [f"NDVI % on day {each}" for each in DAYS]
            out.update_tags(TIFFTAG_IMAGEDESCRIPTION=f"Simulated: {self}")
        legend = Legend(tuple(LabelClass(k, c[0], c[1]) for k, c in enumerate(_CROPS, 1)))
        write_classes(labels, Layer(frame, legend, crop[field].astype("uint8")), "Simulated")
        sidecar(labels).unlink()  # the names are in its tags too, so one file is enough
        return image, labels


def _rise(days: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-days / 9))
