"""What to train for. This module does not import torch."""

from dataclasses import dataclass, fields
from typing import get_args

from spatialfair_core.choices import DeviceName, GoalName, MethodChoice, ModelName, SplitKind
from spatialfair_core.data.class_writer import DEMONSTRATION
from spatialfair_core.errors import InputError

MAX_EFFORT, MAX_STRENGTH = 20, 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Every choice that decides a run, apart from its scene and partitionings.

    goal: `fair` lifts the poorly served partitions; `level` makes M_fair smallest, even by
        lowering the best ones; `bias` makes the target unfair; `hide` does that while staying
        fair on the protected partitionings; `none` stops after the base model.
    method: `regional` corrects the base model from each pixel's surroundings and place, and the
        others retrain it, blind to both. `auto` is `regional` for the goal `fair`, or else `steer`.
    place: whether `regional` may use where a pixel lies.
    score: any score of classes, such as `f1`, `iou` or `class:NAME`.
    split: `random` holds out single pixels, and `blocks` squares of them. `auto` holds out squares
        for `regional`, and otherwise pixels. Both `auto` and `blocks` keep polygons' fields whole.
    block_size: the side of those squares in pixels, in place of the one that would be chosen.
    alpha: the most that the overall score may fall below the base model's.
    partition: for `bias` and `hide`, the one partition of the target to serve badly.
    relabel: `FROM=TO`, to have one class mapped as another in that partition.
    effort: multiplies the training steps that follow the base model.
    dates: how many dates the bands hold, for the LSTM. By default each file is a date or, in a
        single file, each band.
    ascend: the paper's attack on one partition climbs its loss, and does not just leave it out.
    strength: multiplies the learning rate of `paper` and `uniform`, and the penalty of `reg`
        and `adl`.
    device: `cuda` trains on the GPU. `auto` is the CPU, where the results have been measured.
    """

    goal: GoalName = "fair"
    method: MethodChoice = "auto"
    model: ModelName = "dnn"
    score: str = "f1"
    split: SplitKind = "auto"
    alpha: float = 0.01
    seed: int = 0
    partition: str | None = None
    relabel: str | None = None
    effort: float = 1.0
    dates: int | None = None
    ascend: bool = False
    strength: float = 1.0
    device: DeviceName = "auto"
    place: bool = True
    block_size: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            choices, value = get_args(field.type), getattr(self, field.name)
            if choices and isinstance(choices[0], str) and value not in choices:
                raise InputError(f"There is no {field.name} '{value}'. Use {', '.join(choices)}.")
        if not 0 <= self.alpha < 1:
            raise InputError(f"α is {self.alpha:g}, but scores run from 0 to 1. One point is 0.01.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed is {self.seed}. Use a whole number from 0 to {2**32 - 1}.")
        for name, amount, most in (
            ("effort", self.effort, MAX_EFFORT),
            ("strength", self.strength, MAX_STRENGTH),
        ):
            if not 0 < amount <= most:
                raise InputError(f"The {name} is {amount:g}. Use above 0, up to {most}.")
        if self.block_size is not None and (self.block_size < 2 or self.split == "random"):
            raise InputError("Blocks are 2 or more pixels a side, and the random split has none.")
        if self.partition and not self.attacks:
            raise InputError("A partition can be attacked only with the goal bias or hide.")
        if (self.relabel or self.ascend) and not self.partition:
            raise InputError("Relabelling and ascent attack one partition. Name it, such as r2c2.")
        if self.ascend and (self.method != "paper" or self.relabel):
            raise InputError("Ascent belongs to the method paper, without relabelling.")

    @property
    def attacks(self) -> bool:
        """Whether the model is made unfair on purpose."""
        return self.goal in ("bias", "hide")

    @property
    def repairs(self) -> bool:
        """Whether it lifts poorly served places by a regional correction, which needs no trade."""
        return (self.method, self.goal) == ("regional", "fair")

    @property
    def notice(self) -> str | None:
        """What must be said wherever the model is shown or exported."""
        return DEMONSTRATION if self.attacks else None
