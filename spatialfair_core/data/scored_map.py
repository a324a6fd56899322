"""What is audited: a map beside its reference, from a run or from two files."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from spatialfair_core.data.class_maps import MASKED, ClassMap
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.origin import Origin
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame

FINISHED_MAP = "a finished map"


@dataclass(frozen=True, eq=False)
class ScoredMap:
    """Maps on one grid, with one legend. `labels` is masked wherever a pixel is not scored.

    `ground` is every labelled pixel, scored or not. Searches for borders look at `search_labels`,
    which `search_origin` describes: for a run, the pixels that are not test pixels. `rival` is
    a second model's map.
    """

    name: str
    labels: ClassMap
    prediction: ClassMap
    ground: ClassMap
    search_labels: ClassMap
    search_origin: str = FINISHED_MAP
    rival: ClassMap | None = None
    rival_name: str = ""
    notes: tuple[str, ...] = ()
    origin: Origin = Origin("The map", ("map.tif",), (None,), "labels.tif")  # noqa: RUF009 - frozen

    @property
    def frame(self) -> Frame:
        return self.labels.frame

    @property
    def legend(self) -> Legend:
        return self.labels.legend

    @cached_property
    def pixels(self) -> int:
        """The scored pixels, or points."""
        return int(self.labels.class_counts().sum())

    @property
    def is_sample(self) -> bool:
        """Whether only a part of the labelled pixels is scored, as with a run's test pixels."""
        return self.search_origin != FINISHED_MAP

    def ignoring(self, values: Collection[int]) -> "ScoredMap":
        """Without the pixels whose true class has one of these values."""
        if not values:
            return self
        kept = [MASKED if c.value in values else k for k, c in enumerate(self.legend.classes)]
        labels, ground, search_labels = (
            each.recoded(kept, self.legend)
            for each in (self.labels, self.ground, self.search_labels)
        )
        if (labels.classes == MASKED).all():
            raise InputError("Every class is ignored, so there is nothing to score.")
        origin = replace(self.origin, reading=self.origin.reading | {"ignore": list(values)})
        return replace(
            self, labels=labels, ground=ground, search_labels=search_labels, origin=origin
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
        )
