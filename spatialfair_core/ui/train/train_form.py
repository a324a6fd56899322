"""The choices for a run."""

from typing import Any

import streamlit as st

from spatialfair_core.choices import GOAL_TITLES, METHOD_TITLES
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.sources import count_by_partition
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.scores import parse_score, score_names
from spatialfair_core.names import capitalised
from spatialfair_core.presentation.figures.score_layers import by_name
from spatialfair_core.presentation.reports.glossary import meanings
from spatialfair_core.store.shelf import DEFAULT_FAMILY, Shelf
from spatialfair_core.training.config import RunConfig, same_borders
from spatialfair_core.training.settings import Settings
from spatialfair_core.ui import maps, session, widgets
from spatialfair_core.ui.train.request import Request


def train_form(scene: Scene, shelf: Shelf, *, with_method: bool = True) -> Request | None:
    """Draw the controls. Returns the request once Start is pressed and it is sound."""
    singles, own = shelf.by_name(), shelf.folder.name
    columns = st.columns([5, 5, 4, 3])
    groups = _choose_protected(columns[0], shelf)
    chosen: dict[str, Any] = {
        "goal": _choose(columns[1], "Goal", GOAL_TITLES, "goal", _GOAL_HELP),
        "score": choose_score(columns[2], scene.legend),
        "split": _choose(columns[3], "Split", _SPLITS, "split", _SPLIT_HELP),
    }
    target = None
    if chosen["goal"] in ("bias", "hide"):
        target = _attack_form(scene, singles, chosen, own)
    buttons = st.container(horizontal=True, vertical_alignment="center")
    started = _start_button(buttons)
    with buttons.popover("Expert settings"):
        _expert_form(chosen, with_method)
    method = chosen.get("method", "auto")
    if method == "regional" or (method, chosen["goal"]) == ("auto", "fair"):
        chosen["place"] = _ask_about_place(buttons)
    return _request(scene, chosen, groups, target) if started else None


def repair_form(scene: Scene, shelf: Shelf) -> Request | None:
    """The same for a finished map."""
    left, right = st.columns([3, 2])
    groups = _choose_protected(left, shelf)
    chosen: dict[str, Any] = {"method": "regional", "score": choose_score(right, scene.legend)}
    buttons = st.container(horizontal=True, vertical_alignment="center")
    started = _start_button(buttons)
    chosen["place"] = _ask_about_place(buttons)
    return _request(scene, chosen, groups, None) if started else None


def preset(settings: Settings, protect: list[str]) -> None:
    chosen = {"goal": settings.goal, "method": settings.method, "place": settings.place}
    st.session_state.update(chosen | {f"protect-{session.workspace().scene_key}": protect})


def choose_score(column: Any, legend: Legend) -> str:
    scores = {name: parse_score(name, legend) for name in score_names(legend)}
    titles = {name: capitalised(score.title) for name, score in scores.items()}
    terms = dict.fromkeys(term for score in scores.values() for term in score.terms)
    explanation = "\n".join(f"- **{term}:** {meanings()[term]}" for term in terms)
    return _choose(column, "Score", titles, f"score-{session.workspace().scene_key}", explanation)


def _choose_protected(column: Any, shelf: Shelf) -> list[list[Partitioning]]:
    """Each choice's partitionings: a family has several."""
    entries, key = shelf.entries(), f"protect-{shelf.folder.name}"
    groups = {name: list(entry.partitionings) for name, entry in entries.items()}
    groups |= {name: [each] for name, each in shelf.by_name().items() if name not in entries}
    names = column.multiselect(
        "Protect",
        groups,
        widgets.unless_set(key, [DEFAULT_FAMILY] if DEFAULT_FAMILY in groups else []),
        select_all=False,
        help="The borders to be fair across. Add more on the Partitionings page.",
        **_kept(key),
    )
    return [groups[name] for name in names]


def _start_button(row: Any) -> bool:
    busy = session.busy()
    explanation = "Other work is running." if busy else None
    return row.button("Start", type="primary", disabled=busy, help=explanation)


def _ask_about_place(row: Any) -> bool:
    return row.toggle("May it use where a pixel lies?", True, help=_PLACE_HELP, **_kept("place"))


def _request(
    scene: Scene,
    chosen: dict[str, Any],
    groups: list[list[Partitioning]],
    target: Partitioning | None,
) -> Request | None:
    """None, with the reason shown, if it is not sound."""
    with session.showing_errors():
        # A family stands for "the others", but a target that was itself chosen is refused.
        members = [
            each
            for group in groups
            for each in group
            if not (target and len(group) > 1 and same_borders(each, target))
        ]
        settings = Settings(**chosen)
        RunConfig.resolve(scene.frame, scene.legend, settings, members, target)
        return Request(settings, members, target)
    return None


def _attack_form(
    scene: Scene, singles: dict[str, Partitioning], chosen: dict[str, Any], own: str
) -> Partitioning:
    board, panel = st.columns([3, 2])
    names = list(singles)
    name = panel.selectbox(
        "Target",
        names,
        names.index("4x4") if "4x4" in names else 0,
        help="The partitioning to make unfair. It is taken out of any protected family.",
        **_kept(f"target-{own}"),
    )
    target, key = singles[name], f"partition-{own}-{name}"
    partitions = target.partition_names
    chosen["partition"] = panel.selectbox(
        "Partition to serve badly",
        partitions,
        None,
        placeholder="None: widen all gaps",
        help="Choose one here, or click it on the map.",
        **_kept(key),
    )
    if chosen["partition"]:
        classes = {each.value: each.name for each in scene.legend.classes}
        old, new = (
            column.selectbox(
                label,
                classes,
                None,
                classes.__getitem__,
                placeholder="Optional",
                help="In that partition, the model is taught to mistake the first for the second.",
                **_kept(f"{label}-{own}"),
            )
            for column, label in zip(
                panel.columns(2), ("There, map this class", "as this one"), strict=True
            )
        )
        if old != new and None not in (old, new):
            chosen["relabel"] = f"{old}={new}"
        elif old is not None or new is not None:
            panel.warning("Choose two different classes, or no class will be swapped.")
    panel.caption("This shows how bias can be planted. The model is marked as a demonstration.")
    with board:
        maps.show_map(
            scene.frame,
            "target",
            below=[maps.backdrop_url(scene)],
            partitioning=target,
            shading=by_name(target, count_by_partition(scene.labels, target)),
            height=280,
            selected=partitions.index(chosen["partition"]) if chosen["partition"] else None,
            on_click=lambda index: st.session_state.update({key: partitions[index]}),
        )
    return target


def _expert_form(chosen: dict[str, Any], with_method: bool) -> None:
    first, second = st.columns(3), st.columns(3)
    chosen["model"] = _choose(first[0], "Network", _MODELS, "model", _MODEL_HELP)
    chosen["effort"] = first[1].number_input(
        "Effort",
        0.1,
        20.0,
        1.0,
        0.5,
        help="Multiplies the steps after the base model.",
        **_kept("effort"),
    )
    chosen["device"] = _choose(first[2], "Device", _DEVICES, "device", _DEVICE_HELP)
    if chosen["model"] == "lstm":
        dates_help = "By default each image file is a date or, in a single file, each band."
        chosen["dates"] = first[0].number_input(
            "Dates", 2, value=None, help=dates_help, **_kept("dates")
        )
    if not with_method:
        return
    chosen["method"] = _choose(second[0], "Method", _METHODS, "method", _METHOD_HELP)
    alpha_help = "The most that the overall score may fall below the base model's."
    alpha = second[1].number_input(
        "α, in points", 0.0, 50.0, 1.0, 0.5, help=alpha_help, **_kept("alpha")
    )
    chosen["alpha"] = alpha / 100
    chosen["seed"] = second[2].number_input(
        "Seed", 0, 2**31, 0, help=widgets.SEED_HELP, **_kept("seed")
    )
    if chosen["method"] == "paper" and chosen.get("partition") and not chosen.get("relabel"):
        chosen["ascend"] = st.toggle(
            "Climb the partition's loss, and do not just leave it out",
            help="The paper's stronger attack on one partition.",
        )


def _choose(column: Any, label: str, titles: dict[Any, str], key: str, explanation: str) -> Any:
    return column.selectbox(
        label, titles, format_func=titles.__getitem__, help=explanation, **_kept(key)
    )


def _kept(key: str) -> dict[str, Any]:
    return {"key": key, "persist_state": "session"}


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
