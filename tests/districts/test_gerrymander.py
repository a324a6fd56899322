import itertools
import json
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pyogrio
import pytest
import shapely
from scipy import ndimage

import spatialfair_core as sf
from spatialfair_core.data.observations import MASKED
from spatialfair_core.districts import gerrymander as search_module
from spatialfair_core.districts.recombination import Recombiner
from spatialfair_core.io.border_specs import resolve_one
from tests.support import oracle
from tests.support.finished_maps import VALUES, noisy_map, write_points
from tests.support.processes import spatialfair
from tests.support.rasters import ORIGIN, UTM, read_raster, write_raster
from tests.support.simulated_errors import clumped_map


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(search_module, "SEARCH_STEPS", 120)
    monkeypatch.setattr(search_module, "NEUTRAL_PLANS", 500)


def zones_of(partitioning):
    return partitioning.zones(*np.ogrid[: partitioning.frame.height, : partitioning.frame.width])


def test_splits_have_the_distribution_of_kruskals_trees_counted_by_hand():
    """On a 2×3 board, over all 5,040 orders of its edges."""
    edges = [(0, 1), (0, 3), (1, 2), (1, 4), (2, 5), (3, 4), (4, 5)]

    def side_of_first(links):
        side = {0}
        for _ in range(5):
            side |= {node for link in links if side & set(link) for node in link}
        return frozenset(side)

    expected = Counter()
    for order in itertools.permutations(edges):
        group, tree = list(range(6)), []
        for a, b in order:
            if group[a] != group[b]:
                tree.append((a, b))
                group = [group[a] if each == group[b] else each for each in group]
        sides = (side_of_first([link for link in tree if link != cut]) for cut in tree)
        expected.update(side for side in sides if len(side) == 3)

    recombiner = Recombiner(np.array(edges), np.ones(6), 2, 0.01, np.random.default_rng(0))
    done, pieces = recombiner.split(np.ones((20_000, 6), bool), (3, 3), (3, 3))
    drawn = Counter(frozenset(np.flatnonzero(p == p[0]).tolist()) for p in pieces[done])
    assert {side: n / 20_000 for side, n in drawn.items()} == pytest.approx(
        {side: n / 5040 for side, n in expected.items()}, abs=0.012
    )


@pytest.mark.parametrize(("seed", "parts", "balance"), [(0, 2, 0.02), (1, 5, 0.05), (2, 13, 0.1)])
def test_plans_are_connected_balanced_complete_and_scored_rightly(seed, parts, balance):
    scored = clumped_map(seed, 4, size=160, sample="ragged")
    scored.labels.values[60:100, 60:100] = MASKED
    search = sf.Gerrymander(scored, sf.Rules(parts=parts, balance=balance), seed=seed)
    fairest, unfairest = search.find("fairest"), search.find("unfairest")
    neutral = replace(fairest, plan=search.neutral.plans[-1], m_fair=search.neutral.m_fair[-1])

    valid = scored.labels.values != MASKED
    for found in (fairest, unfairest, neutral):
        zones = zones_of(found.regions)
        sizes = np.bincount(zones[valid], minlength=parts)
        assert np.abs(sizes / sizes.mean() - 1).max() <= balance + 1e-9
        assert [ndimage.label(zones == district)[1] for district in range(parts)] == [1] * parts
        pixels = scored.labels.values[valid], scored.prediction.values[valid], zones[valid]
        assert found.m_fair == pytest.approx(oracle.m_fair(*pixels))
    assert fairest.m_fair < np.quantile(search.neutral.m_fair, 0.02)
    assert unfairest.m_fair > search.neutral.m_fair.max()


def test_islands_join_the_nearest_ground():
    scored = clumped_map(0, 2, size=128)
    scored.labels.values[:, 100:112] = scored.labels.values[30:, 100:] = MASKED
    search = sf.Gerrymander(scored, sf.Rules(parts=3))
    zones = zones_of(search.find("unfairest").regions)
    assert search.units.bridges == 1
    assert (zones[scored.labels.values != MASKED] >= 0).all()


def test_compactness_limits_the_borders_and_the_seed_fixes_the_plan():
    scored = clumped_map(0, 2, size=128)

    def border_length(compactness):
        found = sf.Gerrymander(scored, sf.Rules(parts=4, compactness=compactness)).find("unfairest")
        return shapely.length(found.regions.shapes()).sum()

    assert border_length(1) == border_length(1) < 0.8 * border_length(0)


def test_a_search_on_a_run_never_looks_at_its_test_errors(fair_run):
    scored = fair_run.scored_map
    on_test = scored.labels.values != MASKED
    perfect = replace(
        scored.prediction,
        values=np.where(on_test, scored.labels.values, scored.prediction.values),
    )
    real, blind = (
        sf.Gerrymander(each).find("unfairest")
        for each in (scored, replace(scored, prediction=perfect))
    )
    assert (real.plan == blind.plan).all()
    assert real.m_fair > blind.m_fair == 0


@pytest.mark.parametrize("name", ["plan.geojson", "plan.tif"])
def test_an_exported_plan_is_untested_and_protected_only_on_its_own_split(
    fair_run, land, tmp_path, name
):
    plan = tmp_path / name
    done = spatialfair(
        "gerrymander",
        "--run",
        fair_run.folder,
        "--parts",
        3,
        "--goal",
        "unfairest",
        "--out",
        plan,
        "--seconds",
        1,
        "--json",
    )
    audit = sf.Auditor(fair_run.scored_map).audit(plan)
    assert audit.scores.m_fair == pytest.approx(json.loads(done.stdout)["m_fair"])
    assert audit.m_fair.p_value is None
    if name.endswith(".tif"):
        assert np.unique(read_raster(plan)).tolist() == [1, 2, 3]

    assert sf.train(
        land, tmp_path / "run", sf.Settings(effort=0.1), protect=plan
    ).scores.model.m_fair
    with pytest.raises(sf.InputError, match="may have seen this run's test pixels"):
        sf.train(land, tmp_path / "other", sf.Settings(seed=1), protect=plan)


def test_real_borders_are_ranked_among_plans_of_their_own_units(steered_run, tmp_path):
    counties = shapely.transform(
        sf.Grid(steered_run.frame, 6, 8).shapes(), lambda xy: np.column_stack(ORIGIN @ tuple(xy.T))
    )
    columns = {"STRIPE": np.arange(48) % 8 // 2, "LOPSIDED": (np.arange(48) // 6).clip(max=3)}
    (tmp_path / "parts").mkdir()
    pyogrio.raw.write(
        tmp_path / "parts/c.shp",
        shapely.to_wkb(counties),
        list(columns.values()),
        list(columns),
        geometry_type="Polygon",
        crs=UTM,
    )
    with zipfile.ZipFile(tmp_path / "counties.zip", "w") as archive:
        for part in (tmp_path / "parts").iterdir():
            archive.write(part, f"../deep/{part.name}")

    def read(suffix):
        return resolve_one(f"{tmp_path}/counties.zip{suffix}", steered_run.frame)

    search = sf.Gerrymander(steered_run.scored_map, sf.Rules(parts=4, balance=0.1), units=read(""))
    assert len(search.units) == 48
    assert "look less fair than" in sf.place(search, read("#STRIPE")).sentence
    assert "its areas differ by up to" in sf.place(search, read("#LOPSIDED")).sentence
    assert "it has 6 partitions" in sf.place(search, sf.Grid(steered_run.frame, 2, 3)).sentence


def test_rules_that_cannot_be_met_say_so(tmp_path):
    scored = clumped_map(0, 2, size=64)
    with pytest.raises(sf.InputError, match="Loosen the balance"):
        sf.Gerrymander(scored, sf.Rules(parts=3), units=sf.Grid(scored.frame, 2, 2)).find("fairest")
    with pytest.raises(sf.InputError, match="too few"):
        sf.Gerrymander(scored, sf.Rules(parts=5), units=sf.Grid(scored.frame, 2, 2))


def test_a_shapefile_that_is_really_a_pointer_is_not_followed(tmp_path, land):
    (tmp_path / "a.shp").write_text("<OGRVRTDataSource><OGRVRTLayer name='a'/></OGRVRTDataSource>")
    with pytest.raises(sf.InputError, match=r"a\.shp is not a file of shapes"):
        sf.read_borders(tmp_path / "a.shp", land.frame)


def test_a_recommended_set_is_measured_beside_as_many_grids(land, tmp_path):
    result = sf.recommend(
        land, tmp_path, sf.Settings(effort=0.15, alpha=0.04), count=2, rules=sf.Rules(parts=4)
    )
    assert [
        len(sf.read_borders(tmp_path / name, land.frame).polygons) for name in result.plans
    ] == [4, 4]
    assert result.grids.protection == "Grids 3x3, 2x4"
    assert result.recommended.searched < result.unprotected.searched
    assert result.recommended.hidden < result.unprotected.hidden


@pytest.mark.parametrize(("count", "parts", "balance"), [(400, 4, 0.2), (2000, 8, 0.05)])
def test_a_few_hundred_points_can_be_districted(tmp_path, count, parts, balance):
    probabilities, truth = noisy_map(0, side=400)
    mapped = write_raster(tmp_path / "map.tif", VALUES[probabilities.argmax(axis=0)])
    scored = sf.load_map(mapped, write_points(tmp_path / "points.geojson", truth, count))
    search = sf.Gerrymander(scored, sf.Rules(parts=parts, balance=balance))
    sizes = np.array([np.bincount(plan, search.pixels) for plan in search.draw_neutral(50).plans])
    assert np.abs(sizes * parts / count - 1).max() <= balance + 1e-9
