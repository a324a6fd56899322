"""Choices: everything that a person sets on a page, kept in their workspace.

A choice is looked for in the address, then in what this tab has chosen, and then in the workspace.
So a second tab starts from the first one's choices, and neither changes the other's.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import streamlit as st

from spatialfair_core.store.forms import read_forms, update_forms
from spatialfair_core.ui import address, session

_TAB, _RECORDS = "choices", "choices-recorded"
_OF_SCENE, _SHARED = "scene:", "all:"


@dataclass(frozen=True)
class Choice:
    """One thing that a person sets. Its values are JSON, and None is no choice.

    Each scene has its own, unless it is `shared`. One that is `linked` is part of the address: a
    text or, if `plural`, a list of texts. `about` keeps apart choices of one name.
    """

    name: str
    linked: bool = False
    shared: bool = False
    plural: bool = False
    about: str = ""

    @property
    def id(self) -> str:
        return f"{_SHARED if self.shared else _OF_SCENE}{self.name}:{self.about}"

    def of(self, *subjects: object) -> Self:
        return replace(self, about="/".join(map(str, subjects)))

    def part(self, *subjects: object) -> Self:
        """One of several that belong to this one."""
        return self.of(self.about, *subjects)

    def get(self, default: Any = None, valid: Callable[[Any], bool] = lambda value: True) -> Any:
        """Its value, or the `default` while it has none that is `valid`."""
        kept, asked = _recall(self.id), self._from_address()
        value = next((v for v in (asked, kept) if v is not None and valid(v)), default)
        if asked is not None and value == asked != kept:
            _store({self.id: value})
        if self.linked:
            address.declare(self.name, _as_texts(value))
        for record in st.session_state.get(_RECORDS, ()):
            record[self.id] = value
        return value

    def peek(self) -> Any:
        """Its value, for a page whose view it is no part of."""
        return _recall(self.id)

    def among(self, options: Collection[Any], default: Any) -> Any:
        """One of the options."""
        return self.get(default, lambda value: value in list(options))

    def some_of(self, options: Collection[Any], default: list[Any]) -> list[Any]:
        """Several of the options. If all that were chosen have gone, the default returns."""
        offered = list(options)

        def valid(values: Any) -> bool:
            return isinstance(values, list) and (not values or any(v in offered for v in values))

        return [each for each in dict.fromkeys(self.get(default, valid)) if each in offered]

    def set(self, value: Any) -> None:
        choose({self: value})

    def hold(self, value: Any) -> None:
        """Keep this tab on a default that might otherwise move, such as the newest run."""
        _tab()[_tab_key(self.id)] = value

    def _from_address(self) -> Any:
        if not (self.linked and (given := address.given(self.name))):
            return None
        return [each for each in given if each] if self.plural else given[-1] or None


def choose(values: Mapping[Choice, Any]) -> None:
    """Set several choices as one step."""
    restore({choice.id: value for choice, value in values.items()})


def restore(values: Mapping[str, Any], *, step: bool = True) -> None:
    """Set choices by their ids, as `recording` gives them. It may be a `step` in the history."""
    _store(values)
    if step:
        address.change({id_.split(":")[1]: _as_texts(value) for id_, value in values.items()})


def go(page: str, values: Mapping[Choice, Any]) -> None:
    """Open another page on these choices. It must share no linked choice with this one."""
    _store({choice.id: value for choice, value in values.items()})
    # Streamlit first gives this page the new query, which would be a step if it were another.
    st.switch_page(f"pages/{page}.py", query_params=address.current())


@contextmanager
def recording() -> Iterator[dict[str, Any]]:
    """The choices that are read in the block, by their ids."""
    records = st.session_state.setdefault(_RECORDS, [])
    record: dict[str, Any] = {}
    records.append(record)
    try:
        yield record
    finally:
        records.pop()


def _as_texts(value: Any) -> list[str]:
    if value is None:
        return []
    return (value or [""]) if isinstance(value, list) else [str(value)]


def _tab() -> dict[tuple[str, str], Any]:
    return st.session_state.setdefault(_TAB, {})


def _tab_key(id_: str) -> tuple[str, str]:
    return ("" if id_.startswith(_SHARED) else session.scene_key()), id_


def _recall(id_: str) -> Any:
    if (key := _tab_key(id_)) not in _tab():
        _tab()[key] = read_forms(session.workspace().forms_folder(key[0])).get(id_)
    return _tab()[key]


def _store(values: Mapping[str, Any]) -> None:
    """The workspace comes first, since a new click can end the run at any look at the session."""
    workspace, tab, keys = session.workspace(), _tab(), [*map(_tab_key, values)]
    for scene in {scene for scene, _ in keys}:
        own = {id_: values[id_] for of, id_ in keys if of == scene}
        update_forms(workspace.forms_folder(scene), own)
    tab.update(zip(keys, values.values(), strict=True))


def follow_rename(old: str, new: str) -> None:
    """The scene's choices that named something go on naming it."""

    def renamed(value: Any) -> Any:
        return [*map(renamed, value)] if isinstance(value, list) else new if value == old else value

    stored = read_forms(session.workspace().forms_folder(session.scene_key()))
    values = {id_: _recall(id_) for id_ in stored}
    restore({id_: renamed(value) for id_, value in values.items() if renamed(value) != value})
