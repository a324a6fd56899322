"""The folder in which the dashboard keeps scenes, partitionings and runs."""

import functools
import shutil
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from spatialfair_core.data.farmland import Farmland
from spatialfair_core.data.samples import DEFAULT_SAMPLE, SAMPLES, cached_sample
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.drawings import inside_and_elsewhere
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.locations import workspace_root
from spatialfair_core.names import distinct_names, safe_file_name
from spatialfair_core.store import schemas
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.store.comparison import COMPARISON, Comparison, open_comparison
from spatialfair_core.store.documents import Document
from spatialfair_core.store.in_use import check_unused
from spatialfair_core.store.keys import new_key
from spatialfair_core.store.pending import abandon, is_interrupted
from spatialfair_core.store.recommendation import RECOMMENDATION
from spatialfair_core.store.run import PENDING, RECORD, Run, open_run
from spatialfair_core.store.run_copies import copy_run, run_key
from spatialfair_core.store.shelf import Shelf
from spatialfair_core.store.stored_scenes import (
    SCENE,
    NewScene,
    accept_changes,
    as_uploads,
    changes_to,
    open_scene,
    scene_title,
    store_scene,
)
from spatialfair_core.training.config import RunConfig

IMPORTED = "imported"


@dataclass(frozen=True)
class Selection:
    scene: str = DEFAULT_SAMPLE


SELECTION_JSON = Document(Selection, [schemas.Selection])


@dataclass(frozen=True)
class Workspace:
    """The dashboard's folder.

    All stored state goes through here. Scenes and runs are known by their folder's name.
    """

    root: Path

    @classmethod
    def default(cls) -> "Workspace":
        return cls(workspace_root())

    @property
    def scene_key(self) -> str:
        """The scene that is open. Which one that was is no loss, so a damaged record is ignored."""
        with suppress(InputError):
            key = SELECTION_JSON.read(self.root / "workspace.json").scene
            if key in SAMPLES or (self.scene_folder(key) / SCENE).exists():
                return key
        return DEFAULT_SAMPLE

    def select_scene(self, key: str) -> None:
        self.scene(key)
        SELECTION_JSON.write(self.root / "workspace.json", Selection(key))

    def scene_titles(self) -> dict[str, str]:
        titles = {key: sample.title for key, sample in SAMPLES.items()}
        for path in sorted(self.root.glob(f"scenes/*/{SCENE}")):
            titles[path.parent.name] = scene_title(path.parent)
        return dict(zip(titles, distinct_names(titles.values()), strict=True))

    def scene_folder(self, key: str) -> Path:
        return self.root / "scenes" / key

    def scene(self, key: str) -> Scene | ScoredMap:
        return cached_sample(key) if key in SAMPLES else open_scene(self.scene_folder(key))

    def changed_files(self, key: str) -> list[str]:
        """The names of the scene's files that have changed since it was added or accepted."""
        with suppress(InputError):  # opening the scene says what is wrong
            return [] if key in SAMPLES else changes_to(self.scene_folder(key))
        return []

    def accept_files(self, key: str) -> None:
        with suppress(InputError):  # then the change is still shown
            accept_changes(self.scene_folder(key))

    def add_scene(self, new: NewScene, key: str | None = None) -> str:
        """Check, keep and open a scene. If it cannot be loaded, nothing changes."""
        store_scene(self.scene_folder(key := key or new_key()), new)
        self.select_scene(key)
        return key

    def add_farmland(self, farmland: Farmland) -> str:
        """Simulate, keep and open a scene, with its planted region as a partitioning."""
        image, labels = as_uploads(farmland.write)
        key = self.add_scene(
            NewScene(image, labels, name=f"Simulated farmland, shift {farmland.strength:g}")
        )
        shelf = self.shelf(key)
        region = inside_and_elsewhere(shelf.frame, "Planted region", farmland.planted_region)
        shelf.keep(region.name, [region])
        return key

    def delete_scene(self, key: str) -> None:
        """Remove a scene's uploads and partitionings. Its runs and any local files stay."""
        if self.interrupted_runs(key) or self.interrupted_comparisons(key):
            raise InputError(
                "Unfinished work still needs this scene. Resume or delete it on the Runs page."
            )
        self._remove(self.scene_folder(key), SCENE)

    def shelf(self, key: str) -> Shelf:
        """The partitionings kept for a scene."""
        borders = SAMPLES[key].borders if key in SAMPLES else {}
        return Shelf(self.scene_folder(key), self.scene(key).frame, tuple(borders.items()))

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
        if self.comparison_of(folder):
            raise InputError("This run belongs to a comparison, which needs it. Delete that.")
        self._remove(folder, RECORD, PENDING)

    def interrupted_runs(self, scene_key: str = "*") -> list[Path]:
        return [f for f in self._interrupted(f"runs/{scene_key}/*") if not (f / RECORD).exists()]

    def interrupted_comparisons(self, scene_key: str = "*") -> list[Path]:
        return self._interrupted(f"comparisons/{scene_key}/*")

    def interrupted_work(self) -> list[Path]:
        """The folders of all runs, comparisons and recommendations that can be resumed."""
        recommendations = self._interrupted("scenes/*/recommendation")
        return [*self.interrupted_runs(), *self.interrupted_comparisons(), *recommendations]

    def delete_unfinished(self, folder: Path) -> None:
        """Give up interrupted work. What had finished before it stays."""
        if not any((folder / name).exists() for name in (COMPARISON, RECOMMENDATION)):
            self._remove(folder, PENDING)
            return
        check_unused(folder)
        for run in folder.glob(f"*/{PENDING}"):
            self._remove(run.parent, PENDING)
        abandon(folder)

    def replay_folder(self, sample: str, config: RunConfig) -> Path:
        """Where a run on a sample is kept for everyone who asks for the same one."""
        return self.root / "replays" / run_key(sample, config)

    def adopt_run(self, run: Run, scene_key: str) -> Run:
        """Make a copy the scene's newest run. An earlier copy is moved, and not doubled."""
        folder, record = self.new_run_folder(scene_key), (run.folder / RECORD).read_bytes()
        for earlier in self.run_folders(scene_key):
            if (earlier / RECORD).read_bytes() == record:
                return self.run(earlier.rename(folder))
        return self.run(copy_run(run, folder).folder)

    def import_run(self, name: str, content: bytes) -> Path:
        """Keep a run that was exported. If it is not whole, nothing changes."""
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, safe_file_name(name))).write_bytes(content)
            if not zipfile.is_zipfile(path):
                raise InputError(f"{path.name} is not an exported run. Choose the zip file of one.")
            run = open_run(path)
        run.check()
        return copy_run(run, self.new_run_folder(IMPORTED)).folder

    @property
    def attempts(self) -> Attempts:
        return Attempts.kept_in(self.root)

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

    def comparison_of(self, run_folder: Path) -> Path | None:
        """The folder of the comparison that a run belongs to, if any."""
        return run_folder.parent if run_folder.is_relative_to(self.root / "comparisons") else None

    def delete_comparison(self, folder: Path) -> None:
        self._remove(folder, COMPARISON, PENDING)

    def _interrupted(self, pattern: str) -> list[Path]:
        folders = (path.parent for path in self.root.glob(f"{pattern}/{PENDING}"))
        return sorted(filter(is_interrupted, folders))

    def _remove(self, folder: Path, *markers: str) -> None:
        """What marks the folder as whole goes first, so that half of one is never listed."""
        check_unused(folder)
        for name in markers:
            (folder / name).unlink(missing_ok=True)
        with suppress(FileNotFoundError):  # another tab was first
            shutil.rmtree(folder)


_open_run = functools.lru_cache(maxsize=8)(open_run)
