"""The page's address, which holds its view, so that Back, a reload and a shared link all work."""

import json
from urllib.parse import urlencode

import streamlit as st

Values = list[str]

_VIEW, _UNMET = "address", "address-unmet"


def begin() -> None:
    """Call it at the start of each full run of a page."""
    st.session_state[_VIEW], st.session_state[_UNMET] = {}, []


def given(name: str) -> Values:
    return st.query_params.get_all(name)


def declare(name: str, values: Values) -> None:
    """Make this a part of the view that is being drawn."""
    st.session_state[_VIEW][name] = values
    if given(name) not in ([], values):
        st.session_state[_UNMET].append(name)


def unmet() -> list[str]:
    """The names under which the address asked for something that is not there."""
    return list(dict.fromkeys(st.session_state[_UNMET]))


def change(changes: dict[str, Values]) -> None:
    """Take a step in the browser's history.

    What was declared after a changed part may depend on it, and is left for the page to fill in.
    """
    view: dict[str, Values] = st.session_state[_VIEW]
    if changed := {name: values for name, values in changes.items() if name in view}:
        first = min(map(list(view).index, changed))
        st.query_params.from_dict(dict(list(view.items())[:first]) | changed)


def complete() -> None:
    """Show the whole view in the address. Streamlit could only do so as a step in the history."""
    wanted, present = urlencode(st.session_state[_VIEW], doseq=True), st.query_params.to_dict()
    # The script runs again only when its text changes, so that names the page and the request.
    request = json.dumps(urlencode({"url": st.context.url or "", **present}))
    st.html(
        f"<script>history.replaceState({{}}, {request}, location.pathname + "
        f"{json.dumps('?' + wanted if wanted else '')})</script>",
        unsafe_allow_javascript=True,
    )
