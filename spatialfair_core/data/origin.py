"""Where a map came from, for its report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from spatialfair_core.data.class_matching import Match, parse_matches
from spatialfair_core.data.class_rasters import read_notice
from spatialfair_core.data.labels import LabelOptions, shareable

BASE_MAP, PREDICTION = "base.tif", "prediction.tif"  # in a run's folder


@dataclass(frozen=True)
class Origin:
    """Where a map came from.

    Files are named without their folders. The first of `maps` is audited, and a second is its
    rival; each has its entry in `notices`. `run` is the folder of the run that made them. `match`
    is for the first map, and `rival_match` for the second.
    """

    name: str
    maps: tuple[str, ...]
    notices: tuple[str | None, ...]
    labels: str
    match: tuple[str, ...] = ()
    reading: dict[str, Any] = field(default_factory=dict)
    run: Path | None = None
    rival_match: tuple[str, ...] = ()

    @classmethod
    def of_files(
        cls, maps: list[Path], labels: Path, match: Sequence[str | Match], options: LabelOptions
    ) -> Self:
        names, notices = tuple(path.name for path in maps), tuple(map(read_notice, maps))
        first, second = (
            tuple(str(each.for_map(at)) for each in parse_matches(match)) or (*map(str, match),)
            for at in (0, 1)
        )
        reading = shareable(options)
        return cls(maps[0].stem, names, notices, labels.name, first, reading, rival_match=second)

    @property
    def notice(self) -> str | None:
        return self.notices[0]

    @property
    def is_base_model(self) -> bool:
        """Whether it is the map of a run's base model."""
        return self.run is not None and self.maps[0] == BASE_MAP

    def swapped(self, rival_name: str) -> Self:
        name = self.name if self.run else rival_name
        return replace(
            self,
            name=name,
            maps=self.maps[::-1],
            notices=self.notices[::-1],
            match=self.rival_match,
            rival_match=self.match,
        )
