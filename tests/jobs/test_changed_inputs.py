"""A job never goes on with other files than it began with."""

import json
import os
import shutil
import zipfile

import numpy as np
import pytest
import rasterio

import spatialfair_core as sf
from spatialfair_core.io.input_files import InputFiles
from spatialfair_core.store.run import PENDING
from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace
from tests.support.rasters import lopsided_land, write_raster

IMAGE, TRUTH = lopsided_land(45, 60)
BANDS = np.concatenate([IMAGE, IMAGE[::-1] + 5])
# The last bands are in no preview.
RESCALED = np.concatenate([BANDS[:3], 10_000 * BANDS[3:]])
QUICK = sf.Settings(effort=0.02)
NODATA = "<PAMDataset><PAMRasterBand><NoDataValue>9</NoDataValue></PAMRasterBand></PAMDataset>"


@pytest.fixture
def files(tmp_path):
    return write_raster(tmp_path / "image.tif", BANDS), write_raster(tmp_path / "truth.tif", TRUTH)


def interrupt(files, out):
    def crash(progress):
        if progress.share > 0.5:
            raise MemoryError

    with pytest.raises(MemoryError):
        sf.train(sf.load_scene(*files), out, QUICK, protect="1x2", on_progress=crash)


def test_a_run_is_resumed_only_on_the_content_that_it_began_with(files, tmp_path):
    interrupt(files, out := tmp_path / "run")
    original = shutil.copy(files[0], tmp_path / "original")
    write_raster(files[0], RESCALED)
    with pytest.raises(sf.InputError, match=r"changed .*image\.tif"):
        sf.resume(out)
    with pytest.raises(sf.InputError, match=r"changed .*image\.tif"):
        sf.train(sf.load_scene(*files), out, QUICK, protect="1x2")

    shutil.copyfile(original, files[0])
    files[1].touch()
    assert [moment.phase for moment in sf.resume(out).record.history].count("base") == 1


def test_a_pending_run_with_no_fingerprints_is_checked_against_its_checkpoint(files, tmp_path):
    interrupt(files, out := tmp_path / "run")
    stored = json.loads((out / PENDING).read_bytes())
    first_fields = ("format", "scene", "labels", "settings", "partitionings")
    stored["settings"]["split"] = "random"
    (out / PENDING).write_text(json.dumps({name: stored[name] for name in first_fields}))
    os.utime(out / PENDING, (0, 0))
    write_raster(files[0], RESCALED)
    with pytest.raises(sf.InputError, match="changed"):
        sf.resume(out)
    write_raster(files[0], BANDS)
    run = sf.train(sf.load_scene(*files), out, QUICK, protect="1x2")
    assert [moment.phase for moment in run.record.history].count("base") == 1


@pytest.mark.parametrize(
    ("job", "share", "replacement"),
    [
        (sf.train, 0.01, RESCALED),
        (sf.train, 0.93, BANDS[:2, :9]),
        (sf.compare, 0.001, RESCALED),
        (sf.recommend, 0.001, RESCALED),
    ],
)
def test_an_image_that_is_replaced_during_a_job_ends_it(files, tmp_path, job, share, replacement):
    def replace(progress):
        if progress.share >= share:
            write_raster(files[0], replacement)

    with pytest.raises(sf.InputError, match=r"changed .*image\.tif"):
        job(sf.load_scene(*files), tmp_path / "out", QUICK, on_progress=replace)
    assert not any(tmp_path.glob("out/**/run.json"))
    assert (tmp_path / "out" / PENDING).exists()


def test_an_image_that_is_replaced_while_it_is_mapped_gives_no_map(fair_run, tmp_path):
    image = write_raster(tmp_path / "new.tif", IMAGE)
    with pytest.raises(sf.InputError, match=r"changed .*new\.tif"):
        sf.predict(
            fair_run,
            image,
            tmp_path / "map.tif",
            on_progress=lambda _: write_raster(image, IMAGE + 1),
        )
    assert list(tmp_path.iterdir()) == [image]


@pytest.mark.parametrize(
    ("name", "blamed"),
    [
        ("bands/b1.tfw", "b1.tif"),
        ("bands/B1.PRJ", "b1.tif"),
        ("bands/b1.tif.aux.xml", "b1.tif"),
        ("fields.dbf", "fields.shp"),
        ("dates.zip", "dates.zip"),
        ("legend.csv", "legend.csv"),
    ],
)
def test_sidecars_archives_and_legends_are_inputs_too(tmp_path, name, blamed):
    (tmp_path / "bands").mkdir()
    write_raster(tmp_path / "bands/b1.tif", BANDS)
    zipfile.ZipFile(tmp_path / "dates.zip", "w").close()
    for each in ("fields.shp", "fields.dbf", "legend.csv"):
        (tmp_path / each).write_text("before")
    images = [tmp_path / "bands", tmp_path / "dates.zip"]
    inputs = InputFiles.of(images, [tmp_path / "fields.shp"], tmp_path / "legend.csv")
    (tmp_path / name).write_text(NODATA)
    with pytest.raises(sf.InputError, match=f": {blamed}\\."):
        inputs.check()


def test_showing_an_image_in_a_gis_is_no_change(files):
    before = InputFiles.of(files)
    with rasterio.open(files[0]) as dataset:
        dataset.stats()
    assert "STATISTICS_MEAN" in files[0].with_name("image.tif.aux.xml").read_text()
    files[0].with_suffix(".qml").write_text("a style")
    assert InputFiles.of(files) == before


def test_a_scene_whose_files_changed_is_read_again_and_says_so(files, tmp_path, workspace_folder):
    (legend := tmp_path / "legend.csv").write_text("value,name\n0,Water\n7,Wood\n200,Town\n")
    workspace = Workspace(workspace_folder)
    key = workspace.add_scene(NewScene(files[:1], files[1:], [legend]))
    scene = workspace.scene(key)
    files[0].touch()
    assert (workspace.scene(key) is scene, workspace.changed_files(key)) == (True, [])

    legend.write_text("value,name\n0,Lake\n7,Wood\n200,Town\n")
    assert workspace.scene(key).legend[0].name == "Lake"
    assert workspace.changed_files(key) == ["legend.csv"]
    workspace.accept_files(key)
    assert workspace.changed_files(key) == []
