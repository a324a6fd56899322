"""A user's scene in the workspace: its uploads, and the record of how to read them."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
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
from spatialfair_core.names import listed, safe_file_name, tidy
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.store.pending import source_files

SCENE = "scene.json"

# A file to copy into the workspace: its name, and its content or where that is.
Upload = tuple[str, bytes | Path]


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
        keep_scene(folder, stage_scene(folder, new))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def stage_scene(folder: Path, new: NewScene) -> StoredScene:
    """Copy its uploads to where they will stay. It is no scene until it is kept."""
    images, labels, legend = (
        tuple(keep_files(folder, role, getattr(new, role)))
        for role in ("images", "labels", "legend")
    )
    name = tidy(new.name) or data_files([folder / each for each in images])[0].stem
    options = new.options | LabelOptions(legend=legend[0] if legend else None)
    return StoredScene(SceneSource(name, images, labels, options), new.finished, tuple(new.matches))


def keep_scene(folder: Path, stored: StoredScene) -> None:
    """Record it, with its files as they are now, if it can be loaded."""
    load_stored(folder, stored)
    files = source_files(stored.source, folder).digests
    SCENE_JSON.write(folder / SCENE, replace(stored, files=files))


def rename_scene(folder: Path, name: str) -> None:
    stored = SCENE_JSON.read(folder / SCENE)
    SCENE_JSON.write(folder / SCENE, replace(stored, source=replace(stored.source, name=name)))


def missing_files(folder: Path) -> list[str]:
    """The paths of the scene's local files that are no longer there."""
    source = SCENE_JSON.read(folder / SCENE).source
    paths = [*source.images, *source.labels, source.options.get("legend")]
    return [str(path) for path in paths if path and not (folder / path).exists()]


def relocate_scene(folder: Path, moves: Mapping[str, Path]) -> None:
    """Point it at its files' new places. If they differ too, that is reported as a change."""
    stored = SCENE_JSON.read(folder / SCENE)
    stored = replace(stored, source=stored.source.moved(lambda path: str(moves.get(path, path))))
    load_stored(folder, stored)
    SCENE_JSON.write(folder / SCENE, stored)


def outdated_matching(folder: Path) -> StoredScene | None:
    """The scene without its matches, if those were given for files that have changed since."""
    stored = SCENE_JSON.read(folder / SCENE)
    if stored.matches and not missing_files(folder) and changes_to(folder):
        return replace(stored, matches=())
    return None


def open_scene(folder: Path) -> Scene | ScoredMap:
    if outdated_matching(folder):
        raise InputError(
            f"Changed since their classes were matched: {listed(changes_to(folder))}. Check the "
            "classes again, on the Data page."
        )
    return load_stored(folder, SCENE_JSON.read(folder / SCENE))


def digests_of(folder: Path) -> Digests:
    return source_files(SCENE_JSON.read(folder / SCENE).source, folder).digests


def changes_to(folder: Path) -> list[str]:
    """The names of the scene's files that have changed since they were last accepted."""
    known = SCENE_JSON.read(folder / SCENE).files
    return changed_files(known, digests_of(folder)) if known else []


def accept_changes(folder: Path) -> None:
    stored = SCENE_JSON.read(folder / SCENE)
    SCENE_JSON.write(folder / SCENE, replace(stored, files=digests_of(folder)))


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
        name, content = safe_file_name(file[0]), file[1]
        taken = sum(Path(path).name == name for path in paths)
        paths.append(f"{role}{taken or ''}/{name}")
        if not (folder / paths[-1]).exists():  # a scene is staged anew for each answer
            write_bytes(
                folder / paths[-1], content.read_bytes() if isinstance(content, Path) else content
            )
    return paths


@dataclass(frozen=True)
class _Version:
    """Equal for as long as a scene's files, and how they are read, stay the same."""

    folder: Path
    files: Digests
    reading: str
    stored: StoredScene = field(compare=False)


def load_stored(folder: Path, stored: StoredScene) -> Scene | ScoredMap:
    source = stored.source
    given = sorted((name, str(value)) for name, value in source.options.items() if value)
    reading = repr((source.images, source.labels, given, [*map(str, stored.matches)]))
    version = _Version(folder, source_files(source, folder).digests, reading, stored)
    if isinstance(loaded := _load_version(version), InputError):
        raise loaded.with_traceback(None)
    return _named(loaded, source.name)


@functools.lru_cache(maxsize=8)
def _load_version(version: _Version) -> Scene | ScoredMap | InputError:
    """A question is kept too: a form asks it again at each click, and it takes as long to find."""
    stored = version.stored
    try:
        if stored.finished:
            return _load_finished(version.folder, stored)
        return stored.source.load(version.folder)
    except (UnclearValueError, LegendsDifferError) as question:
        return question.with_traceback(None)


@functools.lru_cache(maxsize=8)
def _named(scene: Scene | ScoredMap, name: str) -> Scene | ScoredMap:
    if isinstance(scene, Scene):
        return replace(scene, name=name, source=replace(scene.source, name=name))
    repairable = replace(scene.scene, name=name) if scene.scene else None
    return replace(scene, name=name, origin=replace(scene.origin, name=name), scene=repairable)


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
    return scored
