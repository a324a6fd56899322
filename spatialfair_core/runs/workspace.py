"""The folder in which the dashboard keeps scenes, partitionings and runs."""

import functools
import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import platformdirs

from spatialfair_core.audit.class_matching import Match
from spatialfair_core.audit.scored_map import ScoredMap, load_map
from spatialfair_core.errors import InputError
from spatialfair_core.partitionings.drawings import inside_and_elsewhere
from spatialfair_core.partitionings.partitioning import Partitioning, distinct_names
from spatialfair_core.runs.attempts import Attempts
from spatialfair_core.runs.comparison import COMPARISON, Comparison, open_comparison
from spatialfair_core.runs.run import RECORD, Run, open_run
from spatialfair_core.runs.shelf import Shelf
from spatialfair_core.runs.storage import new_key, read_document, write_bytes, write_document
from spatialfair_core.scenes.farmland import Farmland
from spatialfair_core.scenes.samples import DEFAULT_SAMPLE, SAMPLES, load_sample
from spatialfair_core.scenes.scene import Scene, load_scene

WORKSPACE_VARIABLE = "SPATIALFAIR_WORKSPACE"

Upload = tuple[str, bytes]


@dataclass(frozen=True)
class Selection:
    scene: str = DEFAULT_SAMPLE


@dataclass(frozen=True)
class SceneSource:
    """Relative paths are uploads, kept in the scene's folder; absolute ones are not copied.

    A scene has `images` to train on or, for an audit, one or two finished `maps`.
    """

    name: str
    images: tuple[str, ...]
    labels: str
    ignore: tuple[int, ...]
    maps: tuple[str, ...]
    matches: tuple[str | Match, ...]


@dataclass(frozen=True)
class Workspace:
    """All stored state goes through here. Scenes and runs are known by their folder's name."""

    root: Path

    @classmethod
    def default(cls) -> "Workspace":
        chosen = os.environ.get(WORKSPACE_VARIABLE)
        folder = Path(chosen) if chosen else platformdirs.user_data_path("spatialfair")
        return cls(folder.expanduser().resolve())

    @property
    def scene_key(self) -> str:
        """The scene that is open."""
        path = self.root / "workspace.json"
        return (read_document(path, Selection) if path.exists() else Selection()).scene

    def select_scene(self, key: str) -> None:
        self.scene(key)
        write_document(self.root / "workspace.json", Selection(key))

    def scene_titles(self) -> dict[str, str]:
        titles = {key: sample.title for key, sample in SAMPLES.items()}
        for path in sorted(self.root.glob("scenes/*/scene.json")):
            try:
                titles[path.parent.name] = read_document(path, SceneSource).name
            except InputError:
                titles[path.parent.name] = f"{path.parent.name} (damaged)"
        return dict(zip(titles, distinct_names(titles.values()), strict=True))

    def scene(self, key: str) -> Scene | ScoredMap:
        if key in SAMPLES:
            return _load_sample(key)
        folder = self.root / "scenes" / key
        return _load(folder, read_document(folder / "scene.json", SceneSource))

    def add_scene(
        self,
        images: Sequence[Path | Upload],
        labels: Path | Upload,
        *,
        ignore: Collection[int] = (),
        name: str = "",
        finished: bool = False,
        matches: Sequence[str | Match] = (),
    ) -> str:
        """Check, keep and open a scene. If it cannot be loaded, nothing changes.

        If it is `finished`, the images are maps of classes to audit.
        """
        key = new_key()
        folder = self.root / "scenes" / key
        try:
            *image_paths, labels_path = (
                _keep(folder, number, file) for number, file in enumerate([*images, labels], 1)
            )
            title = name.strip() or Path(image_paths[0] if image_paths else labels_path).stem
            bands, maps = ((), tuple(image_paths)) if finished else (tuple(image_paths), ())
            source = SceneSource(title, bands, labels_path, tuple(ignore), maps, tuple(matches))
            _load(folder, source)
            write_document(folder / "scene.json", source)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.select_scene(key)
        return key

    def add_farmland(self, farmland: Farmland) -> str:
        """Simulate, keep and open a scene, with its planted region as a partitioning."""
        with tempfile.TemporaryDirectory() as scratch:
            image, labels = (
                (path.name, path.read_bytes()) for path in farmland.write(Path(scratch))
            )
        key = self.add_scene(
            [image], labels, name=f"Simulated farmland, shift {farmland.strength:g}"
        )
        shelf = self.shelf(key)
        region = inside_and_elsewhere(shelf.frame, "Planted region", farmland.planted_region)
        shelf.keep(region.name, [region])
        return key

    def delete_scene(self, key: str) -> None:
        """Remove a scene's uploads and partitionings. Its runs and any local files stay."""
        if key == self.scene_key:
            self.select_scene(DEFAULT_SAMPLE)
        shutil.rmtree(self.root / "scenes" / key)

    def shelf(self, key: str) -> Shelf:
        """The partitionings kept for a scene."""
        borders = SAMPLES[key].borders if key in SAMPLES else {}
        return Shelf(self.root / "scenes" / key, self.scene(key).frame, tuple(borders.items()))

    def new_run_folder(self, scene_key: str) -> Path:
        return self.root / "runs" / scene_key / new_key()

    def run_folders(self, scene_key: str = "*") -> list[Path]:
        """Folders of finished runs, newest first."""
        folders = (path.parent for path in self.root.glob(f"runs/{scene_key}/*/{RECORD}"))
        return sorted(folders, key=lambda folder: folder.name, reverse=True)

    def run(self, folder: Path) -> Run:
        return _open_run(folder)

    def newest_run(self, scene_key: str) -> Run | None:
        """The scene's newest run that can be opened."""
        for folder in self.run_folders(scene_key):
            with suppress(InputError):
                return self.run(folder)
        return None

    def partitionings_for(self, run: Run) -> list[Partitioning]:
        """Those kept for the run's scene, if it is still here and on the same grid."""
        with suppress(InputError):
            shelf = self.shelf(run.folder.relative_to(self.root).parts[1])
            if shelf.frame == run.frame:
                return shelf.partitionings()
        return []

    def delete_run(self, folder: Path) -> None:
        (folder / RECORD).unlink()
        shutil.rmtree(folder)

    @property
    def attempts(self) -> Attempts:
        return Attempts(self.root / "attempts")

    def new_guarantee_folder(self, about: str) -> Path:
        """`about` is "tables", or a scene's key."""
        return self.root / "guarantees" / about / new_key()

    def guarantee_folders(self, about: str) -> list[Path]:
        """Newest first."""
        paths = self.root.glob(f"guarantees/{about}/*/guarantee.json")
        return sorted((path.parent for path in paths), reverse=True)

    def new_comparison_folder(self, scene_key: str) -> Path:
        return self.root / "comparisons" / scene_key / new_key()

    def comparisons(self, scene_key: str) -> dict[Path, Comparison]:
        """Those that can be opened, by folder, newest first."""
        found = {}
        for path in sorted(self.root.glob(f"comparisons/{scene_key}/*/{COMPARISON}"), reverse=True):
            with suppress(InputError):
                found[path.parent] = open_comparison(path.parent)
        return found

    def compared_run_folders(self, scene_key: str = "*") -> list[Path]:
        paths = self.root.glob(f"comparisons/{scene_key}/*/*/{RECORD}")
        return sorted((path.parent for path in paths), key=lambda f: f.parts[-2:], reverse=True)

    def delete_comparison(self, folder: Path) -> None:
        (folder / COMPARISON).unlink()
        shutil.rmtree(folder)


def _keep(folder: Path, number: int, file: Path | Upload) -> str:
    if isinstance(file, Path):
        return str(file.expanduser().resolve())
    name, content = file
    relative = f"files/{number}/{upload_name(name)}"
    write_bytes(folder / relative, content)
    return relative


def upload_name(name: str) -> str:
    """The last part of a name that a browser sent, so that it cannot point out of its folder."""
    return PureWindowsPath(name).name.lstrip(".") or "upload"


def _load(folder: Path, source: SceneSource) -> Scene | ScoredMap:
    paths = [folder / path for path in (*source.images, *source.maps, source.labels)]
    return _load_files(folder, source, tuple(p.exists() and p.stat().st_mtime_ns for p in paths))


@functools.lru_cache(maxsize=3)
def _load_files(folder: Path, source: SceneSource, modified: tuple[int, ...]) -> Scene | ScoredMap:
    """`modified` is only a cache key: a local file that changes is read again."""
    if source.maps:
        first, *second = (folder / path for path in source.maps)
        rival, labels = next(iter(second), None), folder / source.labels
        scored = load_map(first, labels, rival=rival, ignore=source.ignore, match=source.matches)
        return replace(scored, name=source.name)
    images = [folder / path for path in source.images]
    return load_scene(images, folder / source.labels, ignore=source.ignore, name=source.name)


_load_sample = functools.cache(load_sample)
_open_run = functools.lru_cache(maxsize=4)(open_run)
