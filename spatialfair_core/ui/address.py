"""The page's address, which holds its view, so that Back, a reload and a shared link all work."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

Values = list[str]


@dataclass
class _Address:
    """`view` is what the page has drawn so far, and `shell` the part that every page has.

    `unmet` are the names under which the address asked for something that is not there.
    """

    is_new_page: bool
    view: dict[str, Values] = field(default_factory=dict)
    shell: dict[str, Values] | None = None
    unmet: list[str] = field(default_factory=list)
    slot: DeltaGenerator | None = None


def begin(*, is_new_page: bool) -> None:
    """Call it at the start of each full run."""
    st.session_state["address"] = _Address(is_new_page)


@contextmanager
def completing() -> Iterator[None]:
    """Put the view that is drawn in the block into the address. It may be a fragment's."""
    address = _address()
    address.shell = address.view if address.shell is None else address.shell
    address.view, address.slot = dict(address.shell), st.container(key="address").empty()
    yield
    _complete()
    address.is_new_page = False


def given(name: str) -> Values:
    return st.query_params.get_all(name)


def declare(name: str, values: Values) -> None:
    """Make this a part of the view."""
    address = _address()
    is_news, address.view[name] = address.view.get(name) != values, values
    if given(name) not in ([], values) and name not in address.unmet:
        address.unmet.append(name)
    if is_news and address.is_new_page:  # it may be left before it has been drawn to the end
        _complete()


def current() -> dict[str, Values]:
    return {name: values for name, values in _address().view.items() if values}


def unmet() -> list[str]:
    return _address().unmet


def change(changes: dict[str, Values]) -> None:
    """Take a step in the browser's history.

    What was declared after a changed part may depend on it, and is left for the page to fill in.
    """
    view = _address().view
    if changed := {name: values for name, values in changes.items() if name in view}:
        first = min(map(list(view).index, changed))
        st.query_params.from_dict(dict(list(view.items())[:first]) | changed)


def _address() -> _Address:
    return st.session_state["address"]


def _complete() -> None:
    """By a script, since Streamlit could only do it as one more step in the history."""
    if (slot := _address().slot) is None:
        return
    wanted = urlencode(_address().view, doseq=True)
    query = json.dumps(f"?{wanted}" if wanted else "")
    # The script runs again only when its text changes, so that names the request too.
    request = json.dumps(urlencode({"url": st.context.url or "", **st.query_params}))
    script = f"history.replaceState({{}}, {request}, location.pathname + {query})"
    slot.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
