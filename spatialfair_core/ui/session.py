"""The visitor's workspace, scene and job, and the safe display of their text and errors."""

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.io.output_files import describe_os_error
from spatialfair_core.jobs.queue import JOBS, Job, Work
from spatialfair_core.names import file_stem, safe_file_name
from spatialfair_core.store.shelf import Shelf
from spatialfair_core.store.workspace import Workspace
from spatialfair_core.ui import address
from spatialfair_core.ui.server.access import VISITOR_COOKIE, access_key

# Screen readers speak a label's backslashes, so marks that Markdown cannot use are left alone.
_PUNCTUATION = re.compile(r"[!#$&*+:<=>@\[-`{-~-]|(?<=\d)[.)](?=\s|$)")
# Links, e-mail addresses and :emoji: are found even in escaped text, unless something breaks them.
_SHORTHAND = re.compile(r":(?=//|[\w/+-]+:)|@|\bwww(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"
_SCENE = "scene"

# Kept between reruns, with the fair worlds that they have simulated.
auditor = functools.lru_cache(maxsize=8)(Auditor)
swapped = functools.lru_cache(maxsize=4)(ScoredMap.swapped)


def workspace() -> Workspace:
    """On a shared server, each visitor has their own."""
    shared = Workspace.default()
    if access_key() is None:
        return shared
    return Workspace(shared.root / "visitors" / safe_file_name(st.context.cookies[VISITOR_COOKIE]))


def settle_scene(*, linked: bool) -> None:
    """Take the address's scene, or else this tab's, or else the one that was opened last."""
    own, known = workspace(), st.session_state.get(_SCENE)
    wanted = [*(address.given(_SCENE)[-1:] if linked else []), known]
    key = next((each for each in wanted if each and own.has_scene(each)), None) or own.scene_key
    if key != known:
        take_scene(key)
    if linked:
        address.declare(_SCENE, [key])


def scene_key() -> str:
    return st.session_state[_SCENE]


def open_scene(key: str) -> None:
    """Make it this tab's scene."""
    take_scene(key)
    address.change({_SCENE: [key]})


def take_scene(key: str) -> None:
    """The same on the way to another page, so with no step in the history."""
    st.session_state[_SCENE] = key
    if key != workspace().scene_key:
        workspace().select_scene(key)


def scene() -> Scene | ScoredMap:
    return workspace().scene(scene_key())


def scene_to_improve() -> Scene:
    """An image to train on, or a finished map to repair."""
    if isinstance(opened := scene(), Scene):
        return opened
    if opened.scene is None:
        raise InputError("Only a map of classes can be repaired. Audit this on the Compare page.")
    return opened.scene


def trainable_scene() -> Scene:
    if isinstance(opened := scene(), Scene):
        return opened
    raise InputError(
        "A finished map has no image to train on. Repair it on the Train page, or choose another "
        "scene in the sidebar."
    )


def shelf() -> Shelf:
    return workspace().shelf(scene_key())


def job(kind: str | None = None) -> Job | None:
    """The visitor's newest job, if it is of this kind."""
    newest = JOBS.of(workspace())
    return newest if newest and kind in (None, newest.kind) else None


def busy() -> bool:
    newest = job()
    return bool(newest and newest.active)


def start_job(kind: str, work: Work, about: str = "", needs: Sequence[Path] = ()) -> Job:
    """`kind` names the work in the sidebar, unless it is the title of the page that is open.

    Until it ends, the open scene and the folders in `needs` cannot be deleted.
    """
    own = workspace()
    return JOBS.start(own, kind, work, about, [own.scene_folder(scene_key()), *needs])


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    broken = _SHORTHAND.sub(lambda found: found[0] + _WORD_JOINER, " ".join(text.split()))
    return _PUNCTUATION.sub(lambda found: "\\" + found[0], broken)


def file_name(title: str, ending: str, notice: str | None = None) -> str:
    """For a download. A model that was made unfair says so in its files' names."""
    return ("demonstration-" if notice else "") + file_stem(title) + ending


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show bad input as a message, and skip the rest of the block."""
    try:
        yield
    except InputError as error:
        st.error(literal(error.on_page))
    except OSError as error:
        st.error(literal(describe_os_error(error)))
