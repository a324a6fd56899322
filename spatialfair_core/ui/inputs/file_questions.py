"""Questions about a scene's files that only the user can answer."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from spatialfair_core.data.class_matching import SAME, LegendsDifferError, Match
from spatialfair_core.data.field_labels import usual_column
from spatialfair_core.data.fills import UnclearValueError, assumed_fills
from spatialfair_core.data.labels import LabelOptions, is_field_data, label_file
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.io.vectors import SeveralLayersError, read_features
from spatialfair_core.names import listed
from spatialfair_core.ui import controls, layout, session
from spatialfair_core.ui.file_inputs import version_of
from spatialfair_core.ui.state import Choice

_EMPTY, _CLASS = "Empty ground", "A class"
_UNSCORED = "(not scored)"


def about_columns(answers: Choice, labels: list[Path], known: LabelOptions) -> LabelOptions | None:
    """For points or polygons: their layer and columns. None while one is still to be chosen."""
    if not is_field_data(path := label_file(labels)):
        return {}
    layer = None
    with layout.row():
        try:
            columns, usual = _columns(path, layer, version_of(path))
        except SeveralLayersError as question:
            if not (layer := about_layer(answers, question, known.get("layer"))):
                return None
            columns, usual = _columns(path, layer, version_of(path))
        explanation = "The one that says what is really there."
        usual = known["class_column"] if known.get("class_column") in columns else usual
        classes = controls.select(
            answers.part("class", layer), "Class column", columns, usual, help=explanation
        )
        weights = controls.select(
            answers.part("weight", layer),
            "Weight column",
            {"": "None"} | {each: each for each in columns},
            known["weight_column"] if known.get("weight_column") in columns else "",
            help="For a stratified sample.",
        )
    if columns and not classes:
        return None
    return LabelOptions(layer=layer, class_column=classes, weight_column=weights or None)


def about_layer(
    answers: Choice, question: SeveralLayersError, known: str | None = None
) -> str | None:
    explanation = "The file has several."
    return controls.select(
        answers.part("layer"),
        "Layer",
        question.layers,
        known if known in question.layers else None,
        help=explanation,
    )


def about_value(
    answers: Choice, question: UnclearValueError, options: LabelOptions
) -> LabelOptions | None:
    """None while there is no answer."""
    value = question.value
    meaning = controls.radio(
        answers.part("value", value),
        session.literal(f"{question.finding} What is it?"),
        (_EMPTY, _CLASS),
        None,
        help="Empty ground is left out of every score.",
        horizontal=True,
    )
    if meaning == _EMPTY:
        return LabelOptions(ignore=[*options.get("ignore", ()), value])
    if meaning == _CLASS and value:
        return LabelOptions(is_class=[*options.get("is_class", ()), value])
    return LabelOptions(zero_is_class=True) if meaning else None


def about_classes(answers: Choice, scene: Scene | ScoredMap, options: LabelOptions) -> LabelOptions:
    """Which of the classes that were read to leave out, and which fills are classes after all."""
    names = {
        each.value: f"{each.name} ({each.value})" if each.is_named else each.name
        for each in scene.labels.legend.classes
    }
    ignored, classes = [], []
    with layout.row():
        if names:
            explanation = "Those that mean “unknown”. They play no part in any score."
            choice = answers.part("ignore")
            ignored = controls.multiselect(
                choice, "Classes to leave out", names, [], placeholder="None", help=explanation
            )
        if fills := assumed_fills(scene.notes):
            explanation = "These values were taken to mean “no data”."
            choice = answers.part("is-class")
            classes = controls.multiselect(
                choice, "Values that are classes", fills, [], placeholder="None", help=explanation
            )
    return LabelOptions(
        ignore=[*options.get("ignore", ()), *ignored],
        is_class=[*options.get("is_class", ()), *classes],
    )


@functools.lru_cache(maxsize=8)
def _columns(path: Path, layer: str | None, version: str) -> tuple[list[str], str | None]:
    """With the usual one for the class. `version` is only a cache key."""
    features = read_features(path, layer)
    return list(features.columns), usual_column(features)


def about_legends(answers: Choice, mismatch: LegendsDifferError) -> Sequence[str | Match]:
    """Classes take the names of the side that has any, and the others join their likeliest."""
    first, *rivals = mismatch.maps
    differing = listed(each.path.name for each in mismatch.maps if each.differs)
    st.warning(
        f"{session.literal(differing)} and the labels seem to use different values for their "
        "classes. Give those that mean the same thing the same name. "
        "The suggestions only show which classes overlap most, so check them."
    )
    same = answers.part("same")
    if controls.toggle(same, "No, equal values do mean the same class", help="Score it as it is."):
        return [SAME]
    reference, columns = mismatch.reference, st.columns(2 + len(rivals))
    known = {} if first.differs else {entry.value: entry.name for entry in reference.classes}
    names = [known.get(entry.value, entry.name) for entry in first.legend.classes]
    true_names = {entry.name for entry in reference.classes if entry.is_named}
    if first.differs and true_names and not any(entry.is_named for entry in first.legend.classes):
        theirs = [entry.name for entry in reference.classes]
        names = _suggest(first.legend, reference, theirs, first.pixels.T, differs=True)
    with columns[0]:
        side = "first map" if rivals else "map"
        mapped = _rename(answers, side, first.legend, first.pixels.sum(axis=0), names, names)
    with columns[-1]:
        suggested = _suggest(reference, first.legend, mapped, first.pixels, first.differs)
        own = (
            entry.name if entry.name in true_names & {*mapped} else None
            for entry in reference.classes
        )
        suggested = [name or other for name, other in zip(own, suggested, strict=True)]
        true = _rename(answers, "labels", reference, first.pixels.sum(axis=1), suggested, mapped)
    second: list[str] = []
    for rival in rivals:
        with columns[1]:
            suggested = _suggest(rival.legend, reference, true, rival.pixels.T, rival.differs)
            second = _rename(
                answers, "second map", rival.legend, rival.pixels.sum(axis=0), suggested, true
            )

    def values(legend: Legend, chosen: list[str], name: str) -> tuple[int, ...]:
        return tuple(v for v, given in zip(legend.values, chosen, strict=True) if given == name)

    return [
        Match(
            name,
            values(first.legend, mapped, name),
            values(reference, true, name),
            values(rivals[0].legend, second, name) if rivals else SAME,
        )
        for name in dict.fromkeys(mapped + true + second)
        if name != _UNSCORED
    ]


def _suggest(
    legend: Legend, partner: Legend, names: list[str], pixels: np.ndarray, differs: bool
) -> list[str]:
    """One of the `partner`'s `names` for each class. `pixels` has a row for each class."""
    if differs and len(legend) == len(partner):  # most likely the same classes, numbered anew
        from scipy.optimize import linear_sum_assignment  # slow to import

        return [names[at] for at in linear_sum_assignment(pixels, maximize=True)[1]]
    if differs:
        return [names[at] for at in pixels.argmax(axis=1)]
    by_value = {entry.value: name for entry, name in zip(partner.classes, names, strict=True)}
    return [by_value.get(entry.value, entry.name) for entry in legend.classes]


def _rename(
    answers: Choice,
    side: str,
    legend: Legend,
    pixels: np.ndarray,
    suggested: list[str],
    offered: list[str],
) -> list[str]:
    chosen: list[str] = []
    for entry, share, suggestion in zip(
        legend.classes, pixels / max(pixels.sum(), 1), suggested, strict=True
    ):
        choice = answers.part(side, entry.value)
        # What a person chose stays as it is, whatever becomes of the suggestions.
        options = dict.fromkeys([suggestion, choice.get(suggestion), *chosen, *offered, _UNSCORED])
        label = f"In the {side}, {entry.name} (value {entry.value}, {share:.1%}) counts as"
        chosen.append(
            controls.select(
                choice,
                session.literal(label),
                list(options),
                accept_new_options=True,
                help="Choose a name, or type one.",
            )
        )
    return chosen
