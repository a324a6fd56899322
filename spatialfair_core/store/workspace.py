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
from spatialfair_core.io.input_files import Digests
from spatialfair_core.io.output_files import write_bytes
from spatialfair_core.locations import workspace_root
from spatialfair_core.names import distinct_names, safe_file_name
from spatialfair_core.store import schemas
from spatialfair_core.store.attempts import Attempts
from spatialfair_core.store.comparison import COMPARISON
from spatialfair_core.store.documents import Document
from spatialfair_core.store.guarantee_files import GUARANTEE
from spatialfair_core.store.in_use import check_unused
from spatialfair_core.store.keys import new_key
from spatialfair_core.store.notes import NOTE, read_note
from spatialfair_core.store.pending import abandon, is_interrupted
from spatialfair_core.store.recommendation import RECOMMENDATION
from spatialfair_core.store.run import PENDING, RECORD, Run, open_run
from spatialfair_core.store.run_copies import copy_run, run_key
from spatialfair_core.store.searches import SEARCH
from spatialfair_core.store.shelf import Shelf
from spatialfair_core.store.stored_scenes import (
    SCENE,
    NewScene,
    StoredScene,
    accept_changes,
    as_uploads,
    changes_to,
    digests_of,
    keep_scene,
    missing_files,
    open_scene,
    outdated_matching,
    scene_title,
    store_scene,
)
from spatialfair_core.store.uploads import Uploads
from spatialfair_core.training.config import RunConfig

IMPORTED, TABLES = "imported", "tables"
MAPPED, _DRAFT = "map.tif", "draft"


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
        """The scene that was opened last. That is no loss, so a damaged record is ignored."""
        with suppress(InputError):
            key = SELECTION_JSON.read(self.root / "workspace.json").scene
            if self.has_scene(key):
                return key
        return DEFAULT_SAMPLE

    def has_scene(self, key: str) -> bool:
        """`key` may come from a link, so it is looked for and never opened."""
        return key in SAMPLES or any(
            p.parent.name == key for p in self.root.glob(f"scenes/*/{SCENE}")
        )

    def select_scene(self, key: str) -> None:
        SELECTION_JSON.write(self.root / "workspace.json", Selection(key))

    def scene_titles(self) -> dict[str, str]:
        titles = {key: sample.title for key, sample in SAMPLES.items()}
        for path in sorted(self.root.glob(f"scenes/*/{SCENE}")):
            titles[path.parent.name] = scene_title(path.parent)
        return dict(zip(titles, distinct_names(titles.values()), strict=True))

    def scene_folder(self, key: str) -> Path:
        return self.root / "scenes" / key

    def forms_folder(self, scene_key: str) -> Path:
        """Where a scene's choices are kept or, with no key, those that all scenes share."""
        return self.scene_folder(scene_key) if scene_key else self.root

    def scene(self, key: str) -> Scene | ScoredMap:
        return cached_sample(key) if key in SAMPLES else open_scene(self.scene_folder(key))

    def changed_files(self, key: str) -> list[str]:
        """The names of the scene's files that have changed since it was added or accepted."""
        with suppress(InputError):  # opening the scene says what is wrong
            return (
                []
                if key in SAMPLES or self.missing_files(key)
                else changes_to(self.scene_folder(key))
            )
        return []

    def scene_digests(self, key: str) -> Digests:
        """Those of its files as they are now. A sample's never change."""
        return () if key in SAMPLES else digests_of(self.scene_folder(key))

    def missing_files(self, key: str) -> list[str]:
        return [] if key in SAMPLES else missing_files(self.scene_folder(key))

    def outdated_matching(self, key: str) -> StoredScene | None:
        return None if key in SAMPLES else outdated_matching(self.scene_folder(key))

    def accept_files(self, key: str) -> None:
        with suppress(InputError):  # then the change is still shown
            accept_changes(self.scene_folder(key))

    def add_scene(self, new: NewScene, key: str | None = None) -> str:
        """Check, keep and open a scene. If it cannot be loaded, nothing changes."""
        store_scene(self.scene_folder(key := key or new_key()), new)
        self.select_scene(key)
        return key

    def draft_folder(self, version: str) -> Path:
        """Where the files of this `version` are staged. Those of an earlier draft are deleted."""
        for marker in self.root.glob(f"scenes/*/{_DRAFT}"):
            if marker.read_text() == version:
                return marker.parent
        self.discard_draft()
        write_bytes((folder := self.scene_folder(new_key())) / _DRAFT, version.encode())
        return folder

    def keep_draft(self, folder: Path, stored: StoredScene) -> str:
        keep_scene(folder, stored)
        (folder / _DRAFT).unlink()
        return folder.name

    def discard_draft(self) -> None:
        for marker in self.root.glob(f"scenes/*/{_DRAFT}"):
            if not (marker.parent / SCENE).exists():
                self._remove(marker.parent)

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

    def made_on(self, key: str) -> dict[str, int]:
        """How many things of each kind would be deleted with a scene."""
        return {
            "partitionings": len(list(self.scene_folder(key).glob("partitionings/*.json"))),
            "searches": len(self.search_folders(key)),
            "recommendations": len(self.recommendation_folders(key)),
            "certificates": len(self.guarantee_folders(key)),
        }

    def delete_scene(self, key: str) -> None:
        """Remove it, with its uploads and all that was made on it but runs. Local files stay."""
        if self.interrupted_runs(key) or self.interrupted_comparisons(key):
            raise InputError(
                "Unfinished work still needs this scene. Resume or delete it on the Runs page."
            )
        self._remove(self.scene_folder(key), SCENE)
        self._remove(self.root / "guarantees" / key)
        self.uploads.sweep()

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

    def partitionings_for(self, run: Run) -> list[Partitioning]:
        """Those kept for the run's scene."""
        key = self.scene_key_of(run)
        return self.shelf(key).partitionings() if key else []

    def scene_key_of(self, run: Run) -> str | None:
        """None if its scene has gone, cannot be opened, or lies on another grid now."""
        key = run.folder.relative_to(self.root).parts[1]
        with suppress(InputError):
            return key if self.scene(key).frame == run.frame else None
        return None

    def delete_run(self, folder: Path) -> None:
        if self.comparison_of(folder):
            raise InputError("This run belongs to a comparison, which needs it. Delete that.")
        self.delete_result(folder, RECORD)

    def interrupted_runs(self, scene_key: str = "*") -> list[Path]:
        return [f for f in self._interrupted(f"runs/{scene_key}/*") if not (f / RECORD).exists()]

    def interrupted_comparisons(self, scene_key: str = "*") -> list[Path]:
        return self._interrupted(f"comparisons/{scene_key}/*")

    def interrupted_work(self) -> list[Path]:
        """The folders of all runs, comparisons and recommendations that can be resumed."""
        recommendations = self._interrupted("scenes/*/recommendation*")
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
        """A copy among the scene's runs. It is made only once."""
        record = (run.folder / RECORD).read_bytes()
        for earlier in self.run_folders(scene_key):
            if (earlier / RECORD).read_bytes() == record:
                return self.run(earlier)
        return self.run(copy_run(run, self.new_run_folder(scene_key)).folder)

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
    def uploads(self) -> Uploads:
        return Uploads(self.root)

    def delete_result(self, folder: Path, marker: str) -> None:
        """A search, a guarantee or the like, with any upload that only it needed."""
        self._remove(folder, marker, NOTE, PENDING)
        self.uploads.sweep()

    @property
    def attempts(self) -> Attempts:
        return Attempts.kept_in(self.root)

    def new_guarantee_folder(self, about: str) -> Path:
        """`about` is TABLES, or a scene's key."""
        return self.root / "guarantees" / about / new_key()

    def guarantee_folders(self, about: str) -> list[Path]:
        return self._results(f"guarantees/{about}/*", GUARANTEE)

    def new_search_folder(self, scene_key: str) -> Path:
        return self.scene_folder(scene_key) / "searches" / new_key()

    def search_folders(self, scene_key: str) -> list[Path]:
        return self._results(f"scenes/{scene_key}/searches/*", SEARCH)

    def new_recommendation_folder(self, scene_key: str) -> Path:
        return self.scene_folder(scene_key) / f"recommendation-{new_key()}"

    def recommendation_folders(self, scene_key: str) -> list[Path]:
        return self._results(f"scenes/{scene_key}/recommendation*", RECOMMENDATION)

    def new_mapping_folder(self, run: Run) -> Path:
        return run.folder / f"mapped-{new_key()}"

    def mapping_folders(self, run: Run) -> list[Path]:
        """Of the new images that a run's model has mapped."""
        return self._results(f"{run.folder.relative_to(self.root).as_posix()}/mapped-*", MAPPED)

    def results_naming(self, value: str, scene_key: str) -> int:
        """How many of a scene's searches and guarantees had this in their question."""
        folders = self.search_folders(scene_key) + self.guarantee_folders(scene_key)
        return sum(value in read_note(each).choices.values() for each in folders)

    def new_comparison_folder(self, scene_key: str) -> Path:
        return self.root / "comparisons" / scene_key / new_key()

    def comparison_folders(self, scene_key: str) -> list[Path]:
        return self._results(f"comparisons/{scene_key}/*", COMPARISON)

    def compared_run_folders(self, scene_key: str = "*") -> list[Path]:
        paths = self.root.glob(f"comparisons/{scene_key}/*/*/{RECORD}")
        return sorted((path.parent for path in paths), key=lambda f: f.parts[-2:], reverse=True)

    def comparison_of(self, run_folder: Path) -> Path | None:
        """The folder of the comparison that a run belongs to, if any."""
        return run_folder.parent if run_folder.is_relative_to(self.root / "comparisons") else None

    def _results(self, pattern: str, marker: str) -> list[Path]:
        """Folders that hold a result or the question for one, newest first."""
        paths = (path for name in (marker, NOTE) for path in self.root.glob(f"{pattern}/{name}"))
        return sorted({path.parent for path in paths}, reverse=True)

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
