"""Files from the user: uploaded and kept in the workspace or, on their own computer, by path."""

from pathlib import Path

import streamlit as st

from spatialfair_core.names import safe_file_name
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.notes import UPLOADS
from spatialfair_core.store.stored_scenes import Upload
from spatialfair_core.ui import controls, session
from spatialfair_core.ui.server.access import access_key
from spatialfair_core.ui.state import Choice

_LOCAL = Choice("local-files", shared=True)
_MOST_LISTED = 6


def local_files_toggle() -> bool:
    """A shared server never offers it."""
    explanation = "Type paths, and copy nothing. Large files need this."
    return not access_key() and controls.toggle(_LOCAL, "Files on this computer", help=explanation)


def choose_files(choice: Choice, label: str, explanation: str, local: bool) -> list[Path | Upload]:
    if not local:
        return [(path.name, path) for path in uploaded_files(choice, label, explanation)]
    paths = choice.part("paths")
    text = controls.text(
        paths, f"{label} paths, one a line", lines=True, help=explanation, height=68
    )
    return [typed_path(line) for line in text.splitlines() if line.strip()]


def typed_path(text: str) -> Path:
    return Path(text.strip().strip("\"'")).expanduser().absolute()  # "Copy as path" adds quotes


def uploads_of(choice: Choice) -> Choice:
    """The one that holds the keys of this input's uploads."""
    return choice.part(UPLOADS)


def name_of(file: Path | Upload) -> str:
    return file.name if isinstance(file, Path) else file[0]


def version_of(file: Path | Upload) -> str:
    """Changes when the file does."""
    path = file if isinstance(file, Path) else file[1]
    if not (isinstance(path, Path) and path.is_file()):
        return fingerprint(path)
    return fingerprint(path, path.stat().st_size, path.stat().st_mtime_ns)


def forget_files(*choices: Choice) -> None:
    """Empty these inputs. Their uploads are deleted, unless a result was made from them."""
    for choice in choices:
        uploads_of(choice).set([])
        choice.part("paths").set("")
    session.workspace().uploads.sweep()


def uploaded_files(
    choice: Choice, label: str, explanation: str, *, one: bool = False, most_mb: int | None = None
) -> list[Path]:
    """An uploader, and what it has been given so far.

    A file replaces an earlier one of its name or, with `one`, of any.
    """
    uploads, choice = session.workspace().uploads, uploads_of(choice)
    kept = {key: path for key in choice.get([]) if (path := uploads.path(key))}
    # An uploader cannot be filled or emptied, so each batch is stored and a new one is drawn.
    batches = f"uploads-{choice.id}"
    widget = f"{batches}-{st.session_state.get(batches, 0)}"

    def remove(keys: list[str]) -> None:
        choice.set([each for each in kept if each not in keys])
        uploads.sweep()

    options = {"key": widget, "accept_multiple_files": not one, "max_upload_size": most_mb}
    if given := st.file_uploader(label, help=explanation, **options):  # type: ignore[call-overload]
        files = [(each.name, each.getvalue()) for each in ([given] if one else given)]
        names = {safe_file_name(name) for name, _ in files}
        staying = [] if one else [key for key, path in kept.items() if path.name not in names]
        uploads.add(files, lambda keys: choice.set([*staying, *keys]))
        st.session_state[batches] = st.session_state.get(batches, 0) + 1
        uploads.sweep()
        st.rerun()
    listed = {f"Remove {path.name}": [key] for key, path in kept.items()}
    if len(kept) > _MOST_LISTED or len(listed) < len(kept):
        listed = {f"Remove all {len(kept)} files": list(kept)}
    with st.container(horizontal=True, gap="xsmall"):
        for text, keys in listed.items():
            st.button(session.literal(text), f"remove-{keys[0]}", on_click=remove, args=(keys,))
    return list(kept.values())
