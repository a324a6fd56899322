"""Streamlit's inputs, each bound to a `Choice`. Pages use these, so that they forget nothing."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import streamlit as st

from spatialfair_core.store.keys import fingerprint
from spatialfair_core.ui import session
from spatialfair_core.ui.state import Choice

FIRST: Any = object()
SEED_HELP = "The same seed gives the same result."

Options = Mapping[Any, str] | Collection[Any]


def select(choice: Choice, label: str, options: Options, default: Any = FIRST, **more: Any) -> Any:
    """`options` are values, or titles by value. A default of None asks for a choice."""
    return _one_of(st.selectbox, choice, label, options, default, more)


def radio(choice: Choice, label: str, options: Options, default: Any = FIRST, **more: Any) -> Any:
    return _one_of(st.radio, choice, label, options, default, more)


def tabs(choice: Choice, label: str, options: Options, default: Any = FIRST, **more: Any) -> Any:
    titles = _titles(options)
    value = choice.among(titles, next(iter(titles)) if default is FIRST else default)
    more = {"label_visibility": "collapsed", "required": True, "default": value} | more
    return _bound(st.segmented_control, choice, label, value, more, titles)


def multiselect(
    choice: Choice, label: str, options: Options, default: list[Any], **more: Any
) -> list[Any]:
    titles = _titles(options)
    value = choice.some_of(titles, default)[: more.get("max_selections")]
    return _bound(st.multiselect, choice, label, value, more | {"default": value}, titles)


def pills(choice: Choice, label: str, options: Options, **more: Any) -> list[Any]:
    titles = _titles(options)
    value = choice.some_of(titles, [])
    more |= {"selection_mode": "multi", "default": value}
    return _bound(st.pills, choice, label, value, more, titles)


def number(choice: Choice, label: str, low: Any, high: Any, default: Any, **more: Any) -> Any:
    return _within(st.number_input, choice, label, low, high, default, more)


def slider(choice: Choice, label: str, low: Any, high: Any, default: Any, **more: Any) -> Any:
    """With a list of two as its default, it chooses a range."""
    return _within(st.slider, choice, label, low, high, default, more)


def toggle(choice: Choice, label: str, default: bool = False, **more: Any) -> bool:
    value = choice.get(default, lambda value: isinstance(value, bool))
    return _bound(st.toggle, choice, label, value, more | {"value": value})


def text(choice: Choice, label: str, default: str = "", *, lines: bool = False, **more: Any) -> str:
    value = choice.get(default, lambda value: isinstance(value, str))
    widget = st.text_area if lines else st.text_input
    return _bound(widget, choice, label, value, more | {"value": value})


def _one_of(
    widget: Callable[..., Any],
    choice: Choice,
    label: str,
    options: Options,
    default: Any,
    more: dict[str, Any],
) -> Any:
    titles = _titles(options)
    value = choice.among(titles, next(iter(titles), None) if default is FIRST else default)
    index = list(titles).index(value) if value in titles else None
    return _bound(widget, choice, label, value, more | {"index": index}, titles)


def _within(
    widget: Callable[..., Any],
    choice: Choice,
    label: str,
    low: Any,
    high: Any,
    default: Any,
    more: dict[str, Any],
) -> Any:
    def valid(value: Any) -> bool:
        ends = value if isinstance(value, list) and isinstance(default, list) else [value]
        return all(type(each) is type(low) and low <= each <= high for each in ends)

    value = choice.get(default, valid)
    more |= {"min_value": low, "max_value": high, "value": value}
    return _bound(widget, choice, label, value, more)


def _titles(options: Options) -> dict[Any, str]:
    return dict(options) if isinstance(options, Mapping) else {each: str(each) for each in options}


def _bound(
    widget: Callable[..., Any],
    choice: Choice,
    label: str,
    value: Any,
    more: dict[str, Any],
    titles: dict[Any, str] | None = None,
) -> Any:
    """Draw a widget that shows `value`, and writes each change to the choice.

    When the value was changed elsewhere, a new widget takes the old one's place. Setting the old
    one's state would race with the person's typing, and is missed inside a closed popover.
    """
    name = f"control-{fingerprint(choice.id, choice.shared or session.scene_key(), titles)}"
    edition, drawn = st.session_state.get(name, (0, value))
    if value not in (drawn, _plain(st.session_state.get(f"{name}-{edition}", value))):
        edition += 1
    st.session_state[name], key = (edition, value), f"{name}-{edition}"

    def on_change() -> None:
        choice.set(_plain(st.session_state[key]))

    if titles is not None:
        more |= {"options": list(titles), "format_func": titles.__getitem__}
    if (shown := _plain(widget(label, key=key, on_change=on_change, **more))) != value:
        on_change()  # a quicker click cut that call short, or the browser has a new server
        st.session_state[name] = edition, shown
        st.rerun()
    return value


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value
