"""A page's finding is short and true, and its colours and places read as people expect."""

from dataclasses import replace

import numpy as np
import pytest
from affine import Affine
from PIL import ImageColor
from rasterio.crs import CRS

import spatialfair_core as sf
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.jobs.border_search import search_borders
from spatialfair_core.metrics.units import ERROR_SIZE, POINTS
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.audit_findings import audit_headline
from spatialfair_core.presentation.findings.audit_leads import audit_lead
from spatialfair_core.presentation.findings.leads import MOST_WORDS
from spatialfair_core.presentation.findings.run_leads import change_lead, model_lead
from spatialfair_core.presentation.findings.search_leads import challenge_lead, search_lead
from spatialfair_core.presentation.findings.wording import bearing
from spatialfair_core.store.searches import open_search

LONLAT = CRS.from_epsg(4326)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (Frame(90, 90, Affine(0.1, 0, 5, 0, -0.1, 50), LONLAT), "north-east centre south"),
        (Frame(90, 90, Affine(0.1, 0, 5, 0, 0.1, 40), LONLAT), "south-east centre north"),
        (Frame(90, 90, Affine(0.1, 0, 175, 0, -0.1, 5), LONLAT), "north-east centre south"),
        (Frame(90, 90), "top right centre bottom"),
    ],
)
def test_cells_are_named_by_where_they_lie_on_earth(frame, expected):
    names = [bearing(cell, sf.Grid(frame, 3, 3)) for cell in ("r1c3", "r2c2", "r3c2")]
    assert " ".join(names).replace("the ", "") == expected


@pytest.mark.parametrize("unit", [POINTS, ERROR_SIZE])
@pytest.mark.parametrize("overall", [0.05, 0.5, 0.98])
def test_worse_is_orange_and_better_is_blue_on_every_scale(unit, overall):
    steps = 0.02 * unit.sign * np.array([-1, 0, 1])
    scales = {
        overall: Scale.around(overall, overall + steps, unit),
        0: Scale.of_change(overall, unit),
    }
    for centre, scale in scales.items():
        worse, same, better = map(ImageColor.getrgb, scale.colours(centre + steps))
        warmth = [red - blue for red, _, blue in (worse, same, better)]
        assert warmth[0] > warmth[1] > warmth[2]
        assert min(same) > 230


@pytest.mark.parametrize("spec", ["1x4", "4x4", "upto:3x3", "40x40"])
def test_findings_are_short_and_their_figures_are_the_scores(fair_run, spec):
    audit, score = fair_run.base_auditor.audit(spec), fair_run.config.score
    borders = audit.partitionings[-1]
    before, after = fair_run.assess(borders).pairs[0]
    leads = [
        audit_lead(audit),
        audit_lead(fair_run.base_auditor.audit(spec, noise_floor=False)),
        model_lead("The base model", before, borders, score),
        change_lead(before, after, borders, score),
    ]
    assert max(len(each.sentence.split()) for each in leads) <= MOST_WORDS
    if spec == "40x40":
        assert all("partition has" in each.sentence for each in leads)
        return
    assert all(3 <= len(each.figures) <= 4 for each in leads)
    assert "east" in leads[0].sentence
    assert f"{100 * np.nanmin(before.scores):.1f}" in leads[2].sentence
    gained = np.count_nonzero(after.scores - before.scores >= 0.01)
    assert f"{gained} gained" in leads[3].sentence
    shown = {each.title: each.value for each in leads[3].figures}
    assert shown["Shortfall"] == f"{100 * after.shortfall:.1f}"


def test_a_search_is_kept_whole_and_takes_no_verdict_from_other_borders(steered_run, tmp_path):
    auditor, rules = steered_run.base_auditor, sf.Rules(parts=2)
    search_borders(auditor, rules, tmp_path, effort=0.05, on_progress=lambda progress: None)
    search = open_search(tmp_path)
    plan = search.plans[0].on(steered_run.frame)
    assert auditor.audit(plan).scores.m_fair == pytest.approx(search.gaps["unfairest"])
    assert len(search_lead(search, POINTS).sentence.split()) <= MOST_WORDS
    assert "stopped" in search_lead(replace(search, stopped=True), POINTS).sentence

    alone, beside = auditor.audit("1x4"), auditor.audit(["1x4", plan])
    assert audit_lead(beside) == audit_lead(alone)
    assert audit_headline(beside).startswith(audit_headline(alone))

    even = replace(search.plans[1], scores=replace(search.plans[1].scores, m_fair=0.0001))
    aim = challenge_lead(
        alone.scores["1x4"], replace(search, plans=(search.plans[0], even)), None, POINTS
    )
    assert "above" in aim.sentence
    assert "below" not in aim.sentence
