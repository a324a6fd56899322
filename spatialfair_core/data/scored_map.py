"""What is audited: a map beside its reference, from a run or from two files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.sources import LayerPair, Source
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning
from spatialfair_core.io.files import Files, data_files

FINISHED_MAP = "a finished map"


@dataclass(frozen=True, eq=False)
class ScoredMap:
    """A map beside its reference.

    Layers on one frame, with one legend. `labels` is masked wherever a pixel is not scored.
    `ground` is every labelled pixel, scored or not. Searches for borders look at `search_labels`,
    which `search_origin` describes: for a run, the pixels that are not test pixels. `rival` is a
    second model's map. A finished map of classes is also a `scene`, to be repaired.
    """

    name: str
    labels: Layer
    prediction: Layer
    ground: Layer
    search_labels: Layer
    search_origin: str = FINISHED_MAP
    rival: Layer | None = None
    rival_name: str = ""
    notes: tuple[str, ...] = ()
    origin: Origin = Origin("The map", ("map.tif",), (None,), "labels.tif")  # noqa: RUF009 - frozen
    scene: Scene | None = None

    @classmethod
    def of_files(cls, labels: Layer, *maps: Layer, notes: Sequence[str], origin: Origin) -> Self:
        """One finished map or two, where all of the labels are scored."""
        if not labels.count():
            raise no_common_pixels(origin)
        scored = cls(origin.name, labels, maps[0], labels, labels, notes=(*notes,), origin=origin)
        if len(maps) == 1:
            return scored
        return replace(scored, rival=maps[1], rival_name=Path(origin.maps[1]).stem)

    @property
    def frame(self) -> Frame:
        return self.labels.frame

    @property
    def legend(self) -> Legend:
        return self.labels.legend

    @property
    def source(self) -> Source:
        """The observations that are scored."""
        return LayerPair(self.labels, self.prediction)

    @property
    def search_source(self) -> Source:
        return LayerPair(self.search_labels, self.prediction)

    @cached_property
    def pixels(self) -> int:
        """The scored pixels, or points."""
        return self.labels.count()

    def within(self, partitioning: Partitioning) -> Source:
        """The scored observations on the ground that some borders cover."""
        labels = self.labels.only(lambda each: partitioning.zones(each.rows, each.cols) != OUTSIDE)
        return LayerPair(labels, self.prediction)

    @property
    def is_sample(self) -> bool:
        """Whether only a part of the labelled pixels is scored, as with a run's test pixels."""
        return self.search_origin != FINISHED_MAP

    def ignoring(self, values: Collection[int]) -> "ScoredMap":
        """Without the pixels whose true class has one of these values."""
        if not values:
            return self
        kept = {value: at for at, value in enumerate(self.legend.values) if value not in values}
        labels, ground, search_labels = (
            each.matched(kept, self.legend)
            for each in (self.labels, self.ground, self.search_labels)
        )
        if not labels.count():
            raise InputError("Every class is ignored, so there is nothing to score.")
        origin = replace(self.origin, reading=self.origin.reading | {"ignore": list(values)})
        return replace(
            self,
            labels=labels,
            ground=ground,
            search_labels=search_labels,
            origin=origin,
            scene=None,
        )

    def swapped(self) -> "ScoredMap":
        """The rival as the map that is audited."""
        assert self.rival
        return replace(
            self,
            name=self.rival_name,
            prediction=self.rival,
            rival_name=self.name,
            rival=self.prediction,
            origin=self.origin.swapped(self.rival_name),
            scene=None,
        )


def map_files(prediction: Files) -> list[Path]:
    if len(paths := data_files(prediction)) > 2:
        raise InputError(f"There are {len(paths)} maps. Give one, or two to compare them.")
    return paths


def no_common_pixels(origin: Origin) -> InputError:
    return InputError(
        f"{origin.maps[0]} has no valid pixels where {origin.labels} has labels. Check that the "
        "two overlap, and their nodata values."
    )
