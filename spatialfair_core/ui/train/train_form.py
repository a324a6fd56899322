"""The choices for a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from spatialfair_core.choices import GOAL_TITLES, METHOD_TITLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.sources import count_by_partition
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.names import listed
from spatialfair_core.presentation.figures.score_layers import by_name
from spatialfair_core.store.shelf import DEFAULT_FAMILY
from spatialfair_core.training.config import RunConfig, same_borders
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import controls, layout, maps, session
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import choose_score
from spatialfair_core.ui.train.request import Request

PROTECT, GOAL, METHOD, PLACE = map(Choice, ("protect", "goal", "method", "place"))

_COMPARED_GOALS = {goal: title for goal, title in GOAL_TITLES.items() if goal != "none"}


@dataclass(frozen=True)
class Form:
    """What the controls hold. Each of `groups` is one choice's partitionings: a family has many."""

    settings: dict[str, Any]
    groups: list[list[Partitioning]]
    target: Partitioning | None
    started: bool

    def request(self, scene: Scene) -> Request:
        """Raises if it is not sound."""
        # A family stands for "the others", but a target that was itself chosen is refused.
        members = [
            each
            for group in self.groups
            for each in group
            if not (self.target and len(group) > 1 and same_borders(each, self.target))
        ]
        settings = Settings(**self.settings)
        RunConfig.resolve(scene.frame, scene.legend, settings, members, self.target)
        return Request(settings, members, self.target)


def train_form(scene: Scene, *, comparing: bool = False) -> Form:
    """A finished map is only repaired. In `comparing`, the caller asks for methods, α and seeds."""
    chosen: dict[str, Any] = {"method": "regional"} if scene.is_finished_map else {}
    with layout.row():
        if not scene.is_finished_map:
            goal, goals = (
                (GOAL.of("compared"), _COMPARED_GOALS) if comparing else (GOAL, GOAL_TITLES)
            )
            chosen["goal"] = controls.select(goal, "Goal", goals, help=_GOAL_HELP, width=230)
        groups = _choose_protected()
        with st.popover("More settings"):
            _more_settings(scene, chosen, comparing)
        busy = session.busy()
        explanation = "Other work is running." if busy else None
        started = st.button("Start", type="primary", disabled=busy, help=explanation, width=110)
    usual = Settings(method="regional" if scene.is_finished_map else "auto")
    hidden = {k: v for k, v in chosen.items() if k != "goal" and v != getattr(usual, k)}
    if hidden:
        st.caption(
            session.literal(
                f"Under More settings: {listed(_in_words(*each) for each in hidden.items())}."
            )
        )
    target = _attack_form(scene, chosen) if chosen.get("goal") in ("bias", "hide") else None
    return Form(chosen, groups, target, started)


def _in_words(setting: str, value: Any) -> str:
    if setting == "alpha":
        return f"α {100 * value:g}"
    return "blind to place" if setting == "place" else f"{setting} {value}"


def _choose_protected() -> list[list[Partitioning]]:
    shelf = session.shelf()
    groups = {name: list(entry.partitionings) for name, entry in shelf.entries().items()}
    groups |= {name: [each] for name, each in shelf.by_name().items() if name not in groups}
    names = controls.multiselect(
        PROTECT,
        "Protect",
        list(groups),
        [DEFAULT_FAMILY] if DEFAULT_FAMILY in groups else [],
        select_all=False,
        help="The borders to be fair across. Add more on the Partitionings page.",
    )
    return [groups[name] for name in names]


def _more_settings(scene: Scene, chosen: dict[str, Any], comparing: bool) -> None:
    left, right = st.columns(2, width=520)
    with left:
        chosen["score"] = choose_score(scene.legend)
    if not scene.is_finished_map:
        with left:
            chosen["split"] = _select("split", "Split", _SPLITS, _SPLIT_HELP)
            _network(chosen)
        with right:
            if not comparing:
                _method(chosen)
            explanation = "Multiplies the steps after the base model."
            chosen["effort"] = controls.number(
                Choice("effort"), "Effort", 0.1, 20.0, 1.0, step=0.5, help=explanation
            )
    method = chosen.get("method", "auto")
    if method == "regional" or (method, chosen.get("goal")) == ("auto", "fair"):
        label = "May it use where a pixel lies?"
        chosen["place"] = controls.toggle(PLACE, label, True, help=_PLACE_HELP)


def _network(chosen: dict[str, Any]) -> None:
    chosen["model"] = _select("network", "Network", _MODELS, _MODEL_HELP)
    if chosen["model"] == "lstm":
        explanation = "With 0, each image file is a date or, in a single file, each band."
        dates = controls.number(Choice("dates"), "Dates", 0, 1000, 0, help=explanation)
        chosen["dates"] = dates or None
    chosen["device"] = _select("device", "Device", _DEVICES, _DEVICE_HELP)


def _method(chosen: dict[str, Any]) -> None:
    chosen["method"] = controls.select(METHOD, "Method", _METHODS, help=_METHOD_HELP)
    explanation = "The most that the overall score may fall below the base model's."
    alpha = controls.number(
        Choice("alpha"), "α, in points", 0.0, 50.0, 1.0, step=0.5, help=explanation
    )
    chosen["alpha"] = alpha / 100
    chosen["seed"] = controls.number(Choice("seed"), "Seed", 0, 2**31, 0, help=controls.SEED_HELP)


def _attack_form(scene: Scene, chosen: dict[str, Any]) -> Partitioning:
    singles = session.shelf().by_name()
    panel, board = st.columns([2, 3])
    with panel:
        usual = "4x4" if "4x4" in singles else controls.FIRST
        explanation = "The partitioning to make unfair. It is taken out of any protected family."
        name = controls.select(Choice("target"), "Target", list(singles), usual, help=explanation)
        target, attacked = singles[name], Choice("attacked", about=name)
        names = target.partition_names
        partition = controls.select(
            attacked,
            "Partition to serve badly",
            {"": "None: widen all gaps"} | {each: each for each in names},
            help="Choose one here, or click it on the map.",
        )
        if partition:
            chosen["partition"] = partition
            _swap_form(scene, chosen)
        st.caption("This shows how bias can be planted. The model is marked as a demonstration.")
    with board:
        maps.show_map(
            scene.frame,
            "target",
            below=[maps.backdrop_url(scene)],
            partitioning=target,
            shading=by_name(target, count_by_partition(scene.labels, target)),
            height=260,
            selected=names.index(partition) if partition else None,
            on_click=lambda index: attacked.set(names[index]),
        )
    return target


def _swap_form(scene: Scene, chosen: dict[str, Any]) -> None:
    classes = {"": "None"} | {str(each.value): each.name for each in scene.legend.classes}
    explanation = "In that partition, the model is taught to mistake the first for the second."
    with layout.row():
        old = _select("swap-from", "There, map this class", classes, explanation)
        new = _select("swap-to", "as this one", classes, explanation)
    if old and new and old != new:
        chosen["relabel"] = f"{old}={new}"
    elif old or new:
        st.warning("Choose two different classes, or no class will be swapped.")
    elif chosen.get("method") == "paper":
        chosen["ascend"] = controls.toggle(
            Choice("ascend"),
            "Climb the partition's loss, and do not just leave it out",
            help="The paper's stronger attack on one partition.",
        )


def _select(name: str, label: str, titles: Mapping[Any, str], explanation: str) -> Any:
    return controls.select(Choice(name), label, titles, help=explanation)


_SPLITS = {"auto": "Automatic", "random": "By pixels", "blocks": "By blocks"}
_METHODS = {"auto": "Automatic"} | METHOD_TITLES
_DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU"}
_MODELS = {"dnn": "DNN", "lstm": "LSTM over dates"}
_GOAL_HELP = (
    "Lifting helps only the places that are served badly. Levelling also lowers the best ones, if "
    "that narrows the gap. Adding and hiding bias show what a dishonest provider could do."
)
_SPLIT_HELP = (
    "20% of the pixels train the model, 20% choose the best one, and 60% test it. Picked one "
    "by one, they describe this scene. In blocks, they test new ground, and gains are smaller. "
    "Automatic picks blocks for regional repair, and otherwise whole fields or pixels."
)
_DEVICE_HELP = "Automatic is the CPU. The GPU needs a build of PyTorch with CUDA."
_MODEL_HELP = "The DNN reads a pixel's bands all at once. The LSTM reads them date by date."
_METHOD_HELP = (
    "Automatic is regional repair for lifting the worst served, and otherwise steering, which is "
    "blind to place. The others are there for comparison."
)
_PLACE_HELP = (
    "With it, each region gets its own correction, which suits a map of land. Without it, only a "
    "pixel's surroundings count, and one rule holds everywhere. In decisions about people, using "
    "place can be unlawful, or stand in for race."
)
