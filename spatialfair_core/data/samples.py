"""The scenes that ship with SpatialFair."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from spatialfair_core.data.labels import LabelOptions
from spatialfair_core.data.scene import Scene, load_scene
from spatialfair_core.errors import InputError
from spatialfair_core.locations import APP_ROOT

DEFAULT_SAMPLE = "united-states"


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    description: str

    @property
    def folder(self) -> Path:
        return APP_ROOT / "sample_data" / self.key

    def holds(self, scene: Scene) -> bool:
        return {path.parent for path in (*scene.imagery.paths, scene.labels_path)} == {self.folder}

    @property
    def borders(self) -> dict[str, Path]:
        """Real borders that come with the scene, by name."""
        return {
            path.stem.replace("-", " ").capitalize(): path
            for path in sorted(self.folder.glob("*.geojson"))
        }


SAMPLES = {
    sample.key: sample
    for sample in (
        Sample(
            "united-states",
            "United States",
            "A teaching scene: land cover in 2019 (MODIS MCD12C1, Friedl and Sulla-Menashe) over "
            "NASA's Blue Marble, a colour composite from another year.",
        ),
        Sample(
            "raleigh",
            "Raleigh",
            "Landsat 7 and land cover near Raleigh, from the GRASS GIS North Carolina data set "
            "(Neteler and Mitasova, CC BY-SA 3.0).",
        ),
        Sample(
            "farmland",
            "Simulated farmland",
            "Simulated, not real: five crops on twelve dates. In a round region in the north-east "
            "the season runs 20 days late, which misleads a model there.",
        ),
    )
}


def load_sample(key: str = DEFAULT_SAMPLE, **options: Unpack[LabelOptions]) -> Scene:
    """Load a sample scene: "united-states", "raleigh" or "farmland"."""
    if key not in SAMPLES:
        raise InputError(f"There is no sample '{key}'. Choose from: {', '.join(SAMPLES)}.")
    sample = SAMPLES[key]
    image, labels = sample.folder / "image.tif", sample.folder / "labels.tif"
    return load_scene(image, labels, name=sample.title, **options)


cached_sample = functools.cache(load_sample)
