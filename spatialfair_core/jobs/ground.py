"""How a new image lies on the ground where a regional correction was fitted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.geometry.frame import Frame, mesh
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.io.input_files import InputFiles
from spatialfair_core.store.run import Run
from spatialfair_core.training.correction import Correction

_PROBES = 200
_OTHER_SCALE = 1.5


@dataclass(frozen=True)
class Ground:
    """A new image's `frame`, and the `trained` one.

    `fitted_on` is the trained frame in terms that compare with the image's, or None where nothing
    shows how the two lie.
    """

    frame: Frame
    trained: Frame
    fitted_on: Frame | None

    @classmethod
    def of(cls, run: Run, imagery: Imagery) -> Self:
        frame, trained = imagery.frame, run.frame
        if frame.on_earth and trained.on_earth:
            return cls(frame, trained, trained)
        # With no place on Earth, only the very same files are known to show the same ground.
        if InputFiles.of(imagery.paths).contents != run.record.scene.image_digests:
            return cls(frame, trained, None)
        if frame.positioned and trained.positioned:
            return cls(frame, trained, Frame(*trained.shape, trained.transform, frame.crs))
        return cls(frame, trained, frame)

    def notes(self, correction: Correction) -> list[str]:
        notes = [self._on_place()] if correction.layout.place else []
        if self.frame.on_earth and self.trained.on_earth:
            ratio = np.sqrt(_pixel_area(self.frame) / _pixel_area(self.trained))
            if max(ratio, 1 / ratio) > _OTHER_SCALE:
                notes.append(
                    f"The image's pixels are {ratio:.2g} times as wide as those in training, so "
                    "their surroundings cover other distances. Resample it to that size, or check "
                    "the map against ground that you know."
                )
        return notes

    def _on_place(self) -> str:
        alone = "each pixel is corrected from its surroundings alone, which no score has tested"
        if self.fitted_on is None:
            return (
                "Without a CRS, this image cannot be placed on the ground that the model was "
                f"trained on, so {alone}."
            )
        points = mesh(self.frame.window(self.frame.all_rows), 2 * _PROBES + 1)
        x, y = self.fitted_on.from_world(self.frame.to_world(points)).T
        inside = (x >= 0) & (x <= self.fitted_on.width) & (y >= 0) & (y <= self.fitted_on.height)
        share = inside.reshape(2 * _PROBES + 1, -1)[1::2, 1::2].mean()  # the cells' centres
        if share == 0:
            return f"This image lies off the ground that the model was trained on, so {alone}."
        used = "so what it learnt of each place is used"
        if share > 0.995:
            return f"This image lies on the ground that the model was trained on, {used}."
        return (
            f"{max(share, 0.01):.0%} of this image lies on the ground that the model was trained "
            f"on, {used} there. Elsewhere, {alone}."
        )


def _pixel_area(frame: Frame) -> float:
    return float(frame.hectares(np.array(frame.height // 2), np.array(frame.width // 2)))
