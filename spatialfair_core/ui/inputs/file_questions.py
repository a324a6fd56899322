"""Questions about a scene's files that only the user can answer."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from spatialfair_core.data.class_matching import SAME, LegendsDifferError, Match
from spatialfair_core.data.fills import UnclearValueError
from spatialfair_core.data.labels import LabelOptions
from spatialfair_core.data.legend import Legend
from spatialfair_core.names import listed
from spatialfair_core.ui import session

_EMPTY, _CLASS = "Empty ground", "A class"
_UNSCORED = "(not scored)"


def ask_about_value(question: UnclearValueError, options: LabelOptions) -> LabelOptions:
    """The options with the answer, once there is one."""
    value = question.value
    st.warning(session.literal(question.finding))
    answer = st.radio(
        f"Say what {value} is, then press Load again",
        (_EMPTY, _CLASS),
        None,
        help="Empty ground is left out of every score.",
    )
    if answer == _EMPTY:
        return options | LabelOptions(ignore=[*options["ignore"], value])
    if answer == _CLASS and value:
        return options | LabelOptions(is_class=[*options["is_class"], value])
    return options | LabelOptions(zero_is_class=True) if answer else options


def match_classes(mismatch: LegendsDifferError) -> Sequence[str | Match]:
    """Classes are first named as in the first map, and the others join their likeliest."""
    first, *rivals = mismatch.maps
    differing = listed(each.path.name for each in mismatch.maps if each.differs)
    st.warning(
        f"{session.literal(differing)} and the labels seem to use different values for their "
        "classes. Below, give those that mean the same thing the same name, and press Load again. "
        "The suggestions only show which classes overlap most, so check them."
    )
    if st.checkbox("No, equal values do mean the same class", help="Score the map as it is."):
        return [SAME]
    reference, columns = mismatch.reference, st.columns(2 + len(rivals))
    known = {} if first.differs else {entry.value: entry.name for entry in reference.classes}
    names = [known.get(entry.value, entry.name) for entry in first.legend.classes]
    with columns[0]:
        side = "first map" if rivals else "map"
        mapped = _rename(side, first.legend, first.pixels.sum(axis=0), names, names)
    with columns[-1]:
        suggested = _suggest(reference, first.legend, mapped, first.pixels, first.differs)
        true = _rename("labels", reference, first.pixels.sum(axis=1), suggested, mapped)
    second: list[str] = []
    for rival in rivals:
        with columns[1]:
            suggested = _suggest(rival.legend, reference, true, rival.pixels.T, rival.differs)
            second = _rename("second map", rival.legend, rival.pixels.sum(axis=0), suggested, true)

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
    side: str, legend: Legend, pixels: np.ndarray, suggested: list[str], offered: list[str]
) -> list[str]:
    chosen: list[str] = []
    for entry, share, suggestion in zip(
        legend.classes, pixels / max(pixels.sum(), 1), suggested, strict=True
    ):
        options = list(dict.fromkeys([suggestion, *chosen, *offered, _UNSCORED]))
        label = f"In the {side}, {entry.name} (value {entry.value}, {share:.1%}) counts as"
        key = f"match-{side}-{entry.value}-{suggestion}"
        chosen.append(
            st.selectbox(
                session.literal(label),
                options,
                key=key,
                accept_new_options=True,
                help="Choose a name, or type one.",
            )
        )
    return chosen
