"""Choices, uploads, notes and scenes that are not yet kept."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyogrio
import pytest
import shapely

import spatialfair_core as sf
from spatialfair_core.store.forms import FORMS, read_forms, update_forms
from spatialfair_core.store.notes import Note, read_note, rename, write_note
from spatialfair_core.store.stored_scenes import (
    NewScene,
    keep_scene,
    load_stored,
    relocate_scene,
    rename_scene,
    stage_scene,
)
from spatialfair_core.store.workspace import TABLES, Workspace
from tests.support.rasters import ORIGIN, UTM, lopsided_land, write_raster


@pytest.fixture
def workspace(workspace_folder):
    return Workspace(workspace_folder)


def test_tabs_that_write_at_once_lose_no_choice_and_damage_loses_only_choices(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: update_forms(tmp_path, {f"choice {n}": [n, "é"]}), range(24)))
    assert read_forms(tmp_path) == {f"choice {n}": [n, "é"] for n in range(24)}
    (tmp_path / FORMS).write_text("{")
    assert read_forms(tmp_path) == {}


def test_an_upload_stays_for_as_long_as_a_form_or_a_result_names_it(workspace):
    uploads, keys = workspace.uploads, []
    uploads.add([("../a.csv", b"1"), ("a.csv", b"2"), ("c.csv", b"3")], keys.extend)
    update_forms(workspace.root, {"table": keys[:1]})
    write_note(result := workspace.new_guarantee_folder(TABLES), Note(choices={"table": keys[1:2]}))

    def left():
        return [path and path.read_bytes() for path in map(uploads.path, keys)]

    uploads.sweep()
    assert left() == [b"1", b"2", None]
    workspace.delete_result(result, "guarantee.json")
    assert left() == [b"1", None, None]


def test_a_question_is_its_choices_and_its_data_but_not_its_name(tmp_path):
    asked = Note("", {"all:table:/uploads": ["first"], "all:gap:": 5.0}, "words", "digest")
    write_note(tmp_path, asked)
    rename(tmp_path, "  For the  council ")
    assert read_note(tmp_path).name == "For the council"
    uploaded_again = Note("", {"all:gap:": 5.0, "all:table:/uploads": ["second"]}, "", "digest")
    assert read_note(tmp_path).asks_the_same(uploaded_again)
    assert not asked.asks_the_same(Note("", asked.choices, "words", "corrected"))
    assert not asked.asks_the_same(Note("", asked.choices | {"all:gap:": 6.0}, "words", "digest"))


def test_a_previewed_scene_is_no_scene_until_it_is_kept(workspace, land_files):
    new = NewScene(*([(path.name, path)] for path in land_files))
    samples, abandoned = workspace.scene_titles(), workspace.draft_folder("first")
    assert load_stored(abandoned, stage_scene(abandoned, new)).pixels == 90 * 120
    assert workspace.scene_titles() == samples
    folder = workspace.draft_folder("second")
    assert not abandoned.exists()
    key = workspace.keep_draft(folder, stage_scene(folder, new))
    workspace.discard_draft()
    assert workspace.scene(key).name == "image"


def test_a_scene_is_renamed_and_follows_its_files(workspace, land_files, tmp_path):
    old = shutil.copytree(land_files[0].parent, tmp_path / "old")
    key = workspace.add_scene(NewScene(*([old / path.name] for path in land_files)))
    folder, new = workspace.scene_folder(key), old.rename(tmp_path / "new")
    rename_scene(folder, "Valley")
    missing = workspace.missing_files(key)
    assert missing == [str(old / path.name) for path in land_files]
    with pytest.raises(sf.InputError):
        relocate_scene(folder, dict.fromkeys(missing, new / land_files[1].name))
    assert workspace.missing_files(key) == missing
    relocate_scene(folder, {str(old / path.name): path for path in new.iterdir()})
    assert (workspace.scene(key).name, workspace.changed_files(key)) == ("Valley", [])


def test_one_layer_of_several_is_chosen(land_files, tmp_path):
    path, frame = tmp_path / "survey.gpkg", sf.load_scene(*land_files).frame
    for layer, count in (("halves", 2), ("thirds", 3)):
        edges = np.linspace(0, 120, count + 1)
        strips = shapely.box(
            *ORIGIN @ (edges[:-1], np.full(count, 90)), *ORIGIN @ (edges[1:], np.zeros(count))
        )
        options = {"layer": layer, "driver": "GPKG", "geometry_type": "Polygon", "crs": UTM}
        pyogrio.raw.write(path, shapely.to_wkb(strips), [np.arange(count)], ["class"], **options)
    assert len(sf.load_scene(land_files[0], path, layer="thirds").legend) == 3
    assert len(sf.read_borders(path, frame, layer="halves").partition_names) == 2
    for options in ({}, {"layer": "quarters"}):
        with pytest.raises(sf.InputError, match="has the layers halves, thirds") as caught:
            sf.load_scene(land_files[0], path, **options)
        assert "--" not in caught.value.on_page


def test_a_matching_is_never_applied_to_a_file_that_has_changed(workspace, land_files, tmp_path):
    truth = lopsided_land()[1]
    swapped = write_raster(tmp_path / "map.tif", np.where(truth == 7, 0, np.where(truth, truth, 7)))
    matches = ["a=7:0", "b=0:7", "c=200:200"]
    key = workspace.add_scene(NewScene([swapped], land_files[1:], finished=True, matches=matches))
    assert sf.Auditor(workspace.scene(key)).audit("2x2").scores.overall == 1
    write_raster(swapped, truth)
    with pytest.raises(sf.InputError, match=r"classes were matched: map\.tif"):
        workspace.scene(key)
    keep_scene(workspace.scene_folder(key), workspace.outdated_matching(key))
    assert sf.Auditor(workspace.scene(key)).audit("2x2").scores.overall == 1


def test_borders_cannot_take_the_name_of_another_grid(workspace):
    shelf = workspace.shelf("raleigh")
    with pytest.raises(sf.InputError, match="already called"):
        shelf.keep("2x2", [sf.Grid(shelf.frame, 7, 4)])
