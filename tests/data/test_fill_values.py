"""Values such as 255 are no data where the files show that, and classes where they show that."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from sklearn.metrics import f1_score
from streamlit.testing.v1 import AppTest

import spatialfair_core as sf
from spatialfair_core.store.stored_scenes import open_scene
from tests.support.rasters import write_raster

SHAPE = (90, 120)


def patches(seed, values, side=6, p=None):
    drawn = np.random.default_rng(seed).choice(values, np.floor_divide(SHAPE, side), p=p)
    return drawn.repeat(side, 0).repeat(side, 1)


TRUTH = patches(0, [1, 2, 3, 4])
MAPPED = np.where(patches(1, [True, False], 3, [0.2, 0.8]), patches(2, [1, 2, 3, 4], 3), TRUTH)
HOLES, CLOUDS = (patches(seed, [True, False], 5, [0.15, 0.85]) for seed in (3, 4))
WEST = np.indices(SHAPE)[1] < 20
FRAME = np.pad(np.zeros((80, 110), bool), 5, constant_values=True)
NOWHERE = np.zeros(SHAPE, bool)


def write_pair(folder, truth, mapped, dtype="uint8"):
    return (
        write_raster(folder / "map.tif", mapped.astype(dtype)),
        write_raster(folder / "truth.tif", truth.astype(dtype)),
    )


def assert_scored_on(scored, files, truth, mapped, **options):
    """Whether held or streamed, the result is scikit-learn's on the `scored` pixels."""
    expected = (scored.sum(), f1_score(truth[scored], mapped[scored], average="weighted"))
    held = sf.Auditor(sf.load_map(*files, **options)).audit("1x2", noise_floor=False)
    for found in (held, sf.score_files(*files, "1x2", **options)):
        assert (found.scores.pixels, found.scores.overall) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        *(("uint8", 255), ("uint16", 65535), ("int8", -128), ("int8", 127), ("int16", 32767)),
        *(("int64", 255), ("float32", 255), ("int32", -(2**31))),
    ],
)
def test_an_undeclared_fill_is_no_class(tmp_path, land_files, dtype, fill):
    truth = np.where(HOLES, fill, TRUTH)
    files = write_pair(tmp_path, truth, MAPPED, dtype)
    assert_scored_on(~HOLES, files, truth, MAPPED)
    assert_scored_on(~HOLES, files[::-1], MAPPED, truth)
    scene = sf.load_scene(land_files[0], files[1])
    assert (len(scene.legend), scene.masked) == (4, {"No label": HOLES.sum()})
    assert scene.notes == (f"In truth.tif, {fill} was taken to mean no data.",)


@pytest.mark.parametrize(
    ("unlabelled", "unmapped"),
    [(FRAME, FRAME), (HOLES, FRAME), (HOLES, WEST), (WEST | HOLES, WEST), (WEST, WEST)],
)
def test_a_fill_that_both_files_have_along_the_edge_is_no_class(tmp_path, unlabelled, unmapped):
    truth, mapped = np.where(unlabelled, 255, TRUTH), np.where(unmapped, 255, MAPPED)
    assert_scored_on(~(unlabelled | unmapped), write_pair(tmp_path, truth, mapped), truth, mapped)


def test_zeros_that_pad_a_map_are_no_class_and_zeros_inside_it_are_mistakes(tmp_path):
    for zeros, unscored in ((WEST, WEST), (CLOUDS, NOWHERE)):
        mapped = np.where(zeros, 0, MAPPED)
        assert_scored_on(~unscored, write_pair(tmp_path, TRUTH, mapped), TRUTH, mapped)


@pytest.mark.parametrize(
    ("values", "trains"),
    [((0, 0, 255, 255), 2), ((0, 85, 170, 255), 4), ((0, 127, 255, 255), 3), ((1, 2, 3, 255), 3)],
    ids=["yes or no", "grey levels", "three grey levels", "also predicted"],
)
def test_255_is_a_class_where_the_files_show_that(tmp_path, land_files, values, trains):
    truth, mapped = (np.array(values)[each - 1] for each in (TRUTH, MAPPED))
    files = write_pair(tmp_path, truth, mapped)
    assert_scored_on(~NOWHERE, files, truth, mapped)
    assert len(sf.load_scene(land_files[0], files[1]).legend) == trains


def test_255_is_a_class_where_the_user_or_a_legend_says_so(tmp_path, land_files):
    truth, legend = np.where(HOLES, 255, TRUTH), tmp_path / "legend.csv"
    files = write_pair(tmp_path, truth, MAPPED)
    matches = [f"{value}={value}:{value}" for value in range(1, 5)]
    assert_scored_on(~NOWHERE, files, truth, MAPPED, is_class=[255])
    assert_scored_on(~NOWHERE, files, truth, MAPPED, match=[*matches, "snow=:255"])
    assert_scored_on(~HOLES, files, truth, MAPPED, match=[*matches[1:], "rest=*:*"])
    for name, unscored in (("Snow", NOWHERE), ("Unlabelled", HOLES)):
        legend.write_text(f"value,name\n1,Crop\n255,{name}\n")
        assert_scored_on(~unscored, files, truth, MAPPED, legend=legend)
        assert sf.load_scene(land_files[0], files[1], legend=legend).pixels == np.sum(~unscored)


@pytest.mark.parametrize("unmapped", [HOLES, CLOUDS], ids=["the same holes", "unrelated holes"])
def test_holes_of_255_inside_both_files_are_asked_about(tmp_path, unmapped):
    truth, mapped = np.where(HOLES, 255, TRUTH), np.where(unmapped, 255, MAPPED)
    files = write_pair(tmp_path, truth, mapped)
    for read in (sf.load_map, sf.score_files):
        with pytest.raises(sf.InputError, match=r"truth\.tif holds 255.*ignore 255.*is-class 255"):
            read(*files)
    assert_scored_on(~(HOLES | unmapped), files, truth, mapped, ignore=[255])
    assert_scored_on(~NOWHERE, files, truth, mapped, is_class=[255])


def test_255_close_to_other_values_is_asked_about_unless_a_map_settles_it(tmp_path, land_files):
    codes = np.array([0, 1, 5, 111, 195])
    truth, mapped = np.where(HOLES, 255, codes[TRUTH]), codes[MAPPED]
    files = write_pair(tmp_path, truth, mapped)
    with pytest.raises(sf.InputError, match="holds 255"):
        sf.load_scene(land_files[0], files[1])
    assert len(sf.load_scene(land_files[0], files[1], is_class=[255]).legend) == 5
    assert_scored_on(~HOLES, files, truth, mapped)


@pytest.mark.parametrize("first", [0, 1])
def test_255_classes_are_scored(tmp_path, land_files, first):
    rows, cols = np.indices(SHAPE)
    truth = first + rows // 6 * 17 + cols * 17 // 120
    mapped = np.roll(truth, 1, axis=0)
    files = write_pair(tmp_path, truth, mapped)
    matches = [f"{value}={value}:{value}" for value in np.unique(truth)]
    assert len(matches) == len(sf.load_scene(land_files[0], files[1]).legend) == 255
    for match in ((), matches):
        assert_scored_on(~NOWHERE, files, truth, mapped, match=match)


def test_a_scene_stored_by_the_first_release_is_read_as_it_was(tmp_path):
    image = np.random.default_rng(0).integers(1, 256, (4, *SHAPE), "uint8")
    labels = write_pair(tmp_path, np.where(HOLES, 255, TRUTH), MAPPED)[1]
    source = sf.load_scene(write_raster(tmp_path / "a.tif", image), labels).source
    fields = {"source": asdict(source), "finished": False, "matches": []}
    (tmp_path / "scene.json").write_text(json.dumps({"format": 1, **fields}))
    old, new = open_scene(tmp_path), source.load()
    assert [(len(each.imagery.band_names), len(each.legend)) for each in (old, new)] == [
        (3, 5),
        (4, 4),
    ]
    assert old.source == replace(source, as_tagged=True)


def test_maps_stored_by_the_first_release_open_although_they_raise_a_question(tmp_path):
    first, truth = write_pair(tmp_path, TRUTH, MAPPED)
    recoded = write_raster(tmp_path / "recoded.tif", (5 - MAPPED).astype("uint8"))
    source = {"name": "Old", "images": [first.name, recoded.name], "labels": [truth.name]}
    stored = {"format": 1, "source": source | {"options": {}}, "finished": True, "matches": []}
    (tmp_path / "scene.json").write_text(json.dumps(stored))
    scored = open_scene(tmp_path)
    assert (scored.rival.values == 4 - MAPPED).all()
    assert "load them anew" in scored.notes[0]


@pytest.mark.parametrize("order", [1, -1])
def test_both_maps_of_a_pair_are_checked_and_can_be_matched_apart(tmp_path, order):
    same, truth = write_pair(tmp_path, TRUTH, MAPPED)
    recoded = write_raster(tmp_path / "recoded.tif", (5 - MAPPED).astype("uint8"))
    maps = [same, recoded][::order]
    with pytest.raises(sf.InputError, match=r"recoded\.tif .* different legends"):
        sf.load_map(maps, truth)
    sides = {value: [value, 5 - value][::order] for value in range(1, 5)}
    matches = [f"c{value}={a}/{b}:{value}" for value, (a, b) in sides.items()]
    scored = sf.load_map(maps, truth, match=matches)
    assert np.array_equal(scored.prediction.values, MAPPED - 1)
    assert np.array_equal(scored.rival.values, MAPPED - 1)
    assert [scored.origin.match[0], scored.swapped().origin.match[0]] == ["c1=1:1", "c1=4:1"][
        ::order
    ]


def accept_suggestions(maps, labels):
    import streamlit as st

    import spatialfair_core as sf
    from spatialfair_core.ui.inputs.file_questions import about_legends
    from spatialfair_core.ui.state import Choice

    try:
        sf.load_map(maps, labels)
    except sf.InputError as question:
        st.session_state["scored"] = sf.load_map(
            maps, labels, match=about_legends(Choice("answers", shared=True), question)
        )


@pytest.mark.parametrize("order", [1, -1])
def test_the_suggested_matches_make_a_recoded_map_equal_to_its_twin(tmp_path, order):
    truth = patches(0, [1, 2, 3], p=[0.8, 0.05, 0.15])
    mapped = np.where(HOLES & (truth == 1), 2, truth)  # most of class 2 is wrong
    same, labels = write_pair(tmp_path, truth, mapped)
    recoded = write_raster(tmp_path / "recoded.tif", (10 * mapped).astype("uint8"))
    page = AppTest.from_function(accept_suggestions, args=([same, recoded][::order], labels))
    scored = page.run(timeout=60).session_state["scored"]
    assert "recoded" in page.warning[0].value
    for each, expected in (
        (scored.labels, truth),
        (scored.prediction, mapped),
        (scored.rival, mapped),
    ):
        assert np.array_equal(each.values, expected - 1)
