"""Groups of options that several commands share, each with what it loads."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from spatialfair_core.choices import GoalName, ModelName
from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import showing_passes
from spatialfair_core.errors import InputError

if TYPE_CHECKING:
    from spatialfair_core.data.labels import LabelOptions
    from spatialfair_core.data.scene import Scene
    from spatialfair_core.data.scored_map import ScoredMap
    from spatialfair_core.training.settings import Settings


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each of a command's dataclass parameters as that class's fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    flat: list[inspect.Parameter] = []
    for name, parameter in own.items():
        members = inspect.signature(groups[name]).parameters if name in groups else {"": parameter}
        flat += [each.replace(kind=each.KEYWORD_ONLY) for each in members.values()]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{each.name: given.pop(each.name) for each in fields(group)})
        command(**given)

    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def _of_labels(explanation: str, *names: str) -> Any:
    return typer.Option(*names, help=explanation, rich_help_panel="Reading the labels")


@dataclass(frozen=True)
class Reading:
    """How labels are read."""

    ignore: Annotated[list[int] | None, _of_labels("A value to leave out. Repeatable.")] = None
    zero_is_class: Annotated[
        bool, _of_labels("Even where 0 only frames the scene.", "--zero-is-class")
    ] = False
    is_class: Annotated[
        list[int] | None, _of_labels("A value such as 255 that is a class, not a fill. Repeatable.")
    ] = None
    legend: Annotated[Path | None, _of_labels("A CSV of values, names and colours.")] = None
    class_column: Annotated[str | None, _of_labels("For points or polygons: their class.")] = None
    weight_column: Annotated[str | None, _of_labels("For a stratified sample: the weight.")] = None
    layer: Annotated[str | None, _of_labels("For a GeoPackage with several: theirs.")] = None

    @property
    def label_options(self) -> "LabelOptions":
        given = {each.name: getattr(self, each.name) for each in fields(Reading)}
        return cast("LabelOptions", {name: value for name, value in given.items() if value})


@dataclass(frozen=True)
class SceneFiles(Reading):
    """An image with its labels, or a sample."""

    images: Annotated[
        list[Path] | None,
        typer.Option("--image", help="An image, a folder or a zip. Repeat it to stack more."),
    ] = None
    labels: options.Labels = None
    sample: Annotated[
        str | None, typer.Option(help="In place of files: united-states, raleigh or farmland.")
    ] = None

    def load(self) -> "Scene":
        from spatialfair_core.data.samples import load_sample
        from spatialfair_core.data.scene import load_scene

        if self.sample and not (self.images or self.labels):
            scene = load_sample(self.sample, **self.label_options)
        elif self.images and self.labels and not self.sample:
            with showing_passes("Reading the files"):
                scene = load_scene(self.images, self.labels, **self.label_options)
        else:
            raise InputError("Give both --image and --labels, or else --sample.")
        options.print_notes(scene.notes)
        return scene


@dataclass(frozen=True)
class MapFiles(Reading):
    """A map to judge, from two files or a run, and its score."""

    prediction: Annotated[
        Path | None, typer.Option(help="A finished map, of classes or their probabilities.")
    ] = None
    labels: options.Labels = None
    run: Annotated[
        Path | None, typer.Option(help="In place of files: a run, on its test pixels.")
    ] = None
    score: Annotated[
        str | None,
        typer.Option(
            help=f"{options.SCORE_HELP} For measurements, mae.", show_default="f1, or the run's"
        ),
    ] = None
    match: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=MAP:REFERENCE",
            help="For different legends, the values that make one class, such as cleared=1,2,3:*.",
        ),
    ] = None

    @property
    def paths(self) -> list[Path]:
        given = [*filter(None, (self.prediction, self.labels, self.legend, self.run))]
        if not self.run:
            return given
        from spatialfair_core.store.run import RUN_FILES

        return given + [self.run / name for name in RUN_FILES]

    def load(self, *, base: bool = False) -> tuple["ScoredMap", str]:
        """The map, or a run's `base` model's, and the name of the score to use."""
        from spatialfair_core.data.finished_maps import load_map
        from spatialfair_core.data.measurements import load_measurements
        from spatialfair_core.metrics.scores import needs_measurements

        reading, files, usual = self.label_options, (self.prediction, self.labels), "f1"
        with showing_passes("Reading the maps"):
            if self.run and not (any(files) or self.match or reading.keys() - {"ignore"}):
                from spatialfair_core.store.run import open_run

                scored, usual = (run := open_run(self.run)).scored_map, run.record.settings.score
                scored = scored.swapped() if base and scored.rival else scored
                scored = scored.ignoring(self.ignore or ())
            elif self.run or base or not (self.prediction and self.labels):
                raise InputError("Give both --prediction and --labels, or else only --run.")
            elif needs_measurements(self.score):
                scored = load_measurements(self.prediction, self.labels, **reading)
            else:
                scored = load_map(self.prediction, self.labels, match=self.match or (), **reading)
        options.print_notes((scored.origin.notice, *scored.notes))
        return scored, self.score or usual


@dataclass(frozen=True)
class Training:
    """The settings of every command that trains."""

    score: Annotated[str, typer.Option(help=options.SCORE_HELP)] = "f1"
    split: options.Split = "auto"
    block_size: options.BlockSize = None
    seed: options.Seed = 0
    effort: Annotated[float, typer.Option(help="Multiplies the steps after the base model.")] = 1.0
    device: options.Device = "auto"

    def settings(self, **more: Any) -> "Settings":
        from spatialfair_core.training.settings import Settings

        if self.device == "cuda":  # refuse before a large scene is read
            from spatialfair_core.training.devices import choose_device

            choose_device("cuda")
        return Settings(**vars(self), **more)


@dataclass(frozen=True)
class TrainingForGoal(Training):
    """With those of the commands that take a goal."""

    goal: Annotated[
        GoalName,
        typer.Option(
            help="fair lifts poorly served partitions; level also lowers the best; bias makes "
            "--target unfair; hide does so while --protect looks fair; none stops at the base "
            "model."
        ),
    ] = "fair"
    partition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Attack only this partition of the target.")
    ] = None
    relabel: Annotated[
        str | None,
        typer.Option(metavar="FROM=TO", help="In that partition, map one class as another."),
    ] = None
    model: Annotated[ModelName, typer.Option(help="The base model's network.")] = "dnn"
    dates: Annotated[
        int | None, typer.Option(help="For the LSTM: how many dates the bands hold.")
    ] = None
    place: options.Place = True
