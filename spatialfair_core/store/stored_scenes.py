"""A user's scene in the workspace: its uploads, and the record of how to read them."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from spatialfair_core.data.class_matching import LegendsDifferError, Match
from spatialfair_core.data.fills import UnclearValueError
from spatialfair_core.data.finished_maps import load_map
from spatialfair_core.data.labels import LabelOptions
from spatialfair_core.data.scene import Scene, SceneSource
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.io.files import data_files
from spatialfair_core.io.fill_values import LIKELY_FILLS
from spatialfair_core.io.input_files import Digests, changed_files
from spatialfair_core.io.output_files import write_bytes
from spatialfair_core.names import safe_file_name
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.pending import source_files

SCENE = "scene.json"

Upload = tuple[str, bytes]


@dataclass(frozen=True)
class NewScene:
    """A scene that a visitor asks to add.

    Uploads are kept in the workspace, and paths are not copied. If it is `finished`, the images are
    one or two maps of classes to audit.
    """

    images: Sequence[Path | Upload]
    labels: Sequence[Path | Upload]
    legend: Sequence[Path | Upload] = ()
    options: LabelOptions = field(default_factory=LabelOptions)
    name: str = ""
    finished: bool = False
    matches: Sequence[str | Match] = ()


@dataclass(frozen=True)
class StoredScene:
    """The content of scene.json. Relative paths start at its folder.

    `files` are as they were when the user last knew of them.
    """

    source: SceneSource
    finished: bool
    matches: tuple[str | Match, ...]
    files: Digests = ()


SCENE_JSON = Document(StoredScene, [schemas.Scene, schemas.Scene2])


def store_scene(folder: Path, new: NewScene) -> None:
    """If the scene cannot be loaded, nothing is left behind."""
    try:
        images, labels, legend = (
            tuple(keep_files(folder, role, getattr(new, role)))
            for role in ("images", "labels", "legend")
        )
        name = new.name.strip() or data_files([folder / each for each in images])[0].stem
        options = new.options | LabelOptions(legend=legend[0] if legend else None)
        source = SceneSource(name, images, labels, options)
        files = source_files(source, folder).digests
        stored = StoredScene(source, new.finished, tuple(new.matches), files)
        _load(folder, stored)
        SCENE_JSON.write(folder / SCENE, stored)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def open_scene(folder: Path) -> Scene | ScoredMap:
    return _load(folder, SCENE_JSON.read(folder / SCENE))


def changes_to(folder: Path) -> list[str]:
    """The names of the scene's files that have changed since they were last accepted."""
    stored = SCENE_JSON.read(folder / SCENE)
    now = source_files(stored.source, folder).digests
    return changed_files(stored.files, now) if stored.files else []


def accept_changes(folder: Path) -> None:
    stored = SCENE_JSON.read(folder / SCENE)
    now = source_files(stored.source, folder).digests
    SCENE_JSON.write(folder / SCENE, replace(stored, files=now))


def scene_title(folder: Path) -> str:
    try:
        return SCENE_JSON.read(folder / SCENE).source.name
    except InputError:
        return f"{folder.name} (damaged)"


def as_uploads(write: Callable[[Path], Sequence[Path]]) -> list[list[Upload]]:
    """Each of the files that `write` puts in a folder, as if it had been uploaded."""
    with tempfile.TemporaryDirectory() as scratch:
        return [[(path.name, path.read_bytes())] for path in write(Path(scratch))]


def keep_files(folder: Path, role: str, files: Sequence[Path | Upload]) -> list[str]:
    """Write uploads side by side, so that sidecars are found, and return every file's path."""
    paths: list[str] = []
    for file in files:
        if isinstance(file, Path):
            paths.append(str(file.expanduser().absolute()))
            continue
        name = safe_file_name(file[0])
        taken = sum(Path(path).name == name for path in paths)
        paths.append(f"{role}{taken or ''}/{name}")
        write_bytes(folder / paths[-1], file[1])
    return paths


@dataclass(frozen=True)
class _Version:
    """Equal for as long as a scene's files stay the same."""

    folder: Path
    files: Digests
    stored: StoredScene = field(compare=False)


def _load(folder: Path, stored: StoredScene) -> Scene | ScoredMap:
    return _load_version(_Version(folder, source_files(stored.source, folder).digests, stored))


@functools.lru_cache(maxsize=6)
def _load_version(version: _Version) -> Scene | ScoredMap:
    stored = version.stored
    if stored.finished:
        return _load_finished(version.folder, stored)
    return stored.source.load(version.folder)


def _load_finished(folder: Path, stored: StoredScene) -> ScoredMap:
    maps, labels, options = stored.source.located(folder)
    try:
        scored = load_map(maps, labels, match=stored.matches, **options)
    except (UnclearValueError, LegendsDifferError):
        if not stored.source.as_tagged:
            raise
        # Release 0.1.0 did not ask this, and what it stored must open.
        options["is_class"] = LIKELY_FILLS
        scored = load_map(maps, labels, match=stored.matches or ["same"], **options)
        doubt = (
            "These files were kept by release 0.1.0, and each value is scored as a class with one "
            "meaning. That is in doubt: load them anew to be asked about it."
        )
        scored = replace(scored, notes=(doubt, *scored.notes))
    name = stored.source.name
    scene = replace(scored.scene, name=name) if scored.scene else None
    return replace(scored, name=name, origin=replace(scored.origin, name=name), scene=scene)
