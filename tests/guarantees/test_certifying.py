import hashlib
import json
import re
import zipfile
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import openpyxl
import openpyxl.chart
import pandas as pd
import pytest
from typer.testing import CliRunner

import spatialfair_core as sf
from spatialfair_core.cli import app
from spatialfair_core.guarantees.guarantee import Sweep
from spatialfair_core.guarantees.identifiers import is_identifier
from spatialfair_core.guarantees.problem import Problem
from spatialfair_core.io.tables import MISSING, parse_table
from spatialfair_core.jobs.map_guarantee import certify_map_cost
from spatialfair_core.jobs.table_certificate import certify_cost
from spatialfair_core.locations import APP_ROOT
from spatialfair_core.store.attempts import Attempts
from tests.support import oracle
from tests.support.borrowers import borrowers
from tests.support.processes import spatialfair
from tests.support.rasters import lopsided_land, rasters_of, write_raster

QUESTION = sf.Question(
    label="repaid", positive="yes", group="district", shift="age", mix={"young": 0.8}, epsilon=0.1
)


def shifted_gap(frame, predicted):
    young = frame["age"] == "young"
    weights = np.where(young, 0.8 / young.mean(), 0.2 / (1 - young.mean()))
    rates = [
        np.average(predicted[frame["district"] == d], weights=weights[frame["district"] == d])
        for d in ("North", "South")
    ]
    return abs(rates[0] - rates[1])


@pytest.mark.parametrize(
    "choices",
    [{}, {"model": "mlp"}, {"penalty": "grid"}, {"penalty": 2.0}, {"mix": {"young": (0.2, 0.8)}}],
)
def test_a_certified_model_is_fair_on_fresh_people_after_the_shift(choices):
    guarantee = sf.certify(borrowers(), replace(QUESTION, **choices))
    certificate, fresh = guarantee.certificate, borrowers(100_000, seed=1)
    assert certificate.certified
    assert shifted_gap(fresh, guarantee.model.predict(sf.Table.from_frame(fresh))) <= 0.1
    assert certificate.accuracy > certificate.constant_accuracy + 0.1


@pytest.mark.parametrize(
    "constraint",
    [
        "disparate-impact",
        "equal-opportunity",
        "predictive-equality",
        "equalized_odds",
        "accuracy-parity",
        sf.OwnConstraint(lambda r: r.positive["North"] - r.positive["South"]),
        sf.OwnConstraint(lambda r: 10 * (r.positive["North"] - r.positive["South"]) ** 2),
        sf.OwnConstraint(lambda r: abs(1 - r.positive["North"] / r.positive["South"])),
    ],
)
def test_every_constraint_can_be_certified(constraint):
    certificate = sf.certify(
        borrowers(40_000), replace(QUESTION, constraint=constraint, epsilon=0.2)
    ).certificate
    assert certificate.certified
    assert certificate.accuracy > certificate.constant_accuracy + 0.1


def test_rivals_are_fair_today_and_unfair_after_the_shift():
    sweep = Sweep.of(sf.certify(borrowers(), QUESTION, with_rivals=True), 1)
    assert sweep.stratum.name == "young"
    certified, blind, ordinary = sweep.gaps.values()
    assert max(blind[20], ordinary[20], certified[80]) < 0.1 < min(blind[80], ordinary[80])


def test_held_out_rows_have_no_influence_on_the_model():
    frame, question = borrowers(), replace(QUESTION, epsilon=0.4)
    first = sf.certify(frame, question).model
    frame.loc[Problem.pose(sf.Table.from_frame(frame), question).parts[1], "wage"] = 0
    assert sf.certify(frame, question).model == first


def test_no_solution_says_what_it_would_take_and_leaves_no_model(tmp_path):
    sf.certify(borrowers(), QUESTION, tmp_path)
    guarantee = sf.certify(
        borrowers(600), replace(QUESTION, epsilon=0.01), tmp_path, overwrite=True
    )
    assert (guarantee.model, guarantee.certificate.certified) == (None, False)
    assert guarantee.certificate.headline.startswith("No solution found")
    assert (
        f"tolerance of {np.ceil(1000 * guarantee.certificate.upper_bound) / 10:g}"
        in guarantee.certificate.advice
    )
    assert not (tmp_path / "predictions.csv").exists()


def test_a_retry_keeps_the_confidence_and_costs_what_was_quoted_but_a_repeat_is_free():
    frame, found = borrowers(3000), []
    tries = [(frame, 0), (frame, 0), (frame, 1), (frame[::-1], 1), (frame, 0), (frame[5:], 0)]
    for table, seed in tries:
        cost = certify_cost(table, replace(QUESTION, seed=seed))
        found.append(sf.certify(table, replace(QUESTION, seed=seed)).certificate)
        assert (found[-1].attempts, found[-1].risk) == (cost.number, cost.risk)
        assert cost.repeat == (len(found) in (2, 5))
    assert [each.attempts for each in found] == [1, 1, 2, 3, 1, 1]
    assert [each.risk for each in found[1:4]] == pytest.approx([0.04, 0.005, 0.005 / 3])
    assert {each.confidence for each in found} == {0.95}
    assert found[0].upper_bound == found[4].upper_bound


def test_risky_tests_neither_cheapen_nor_block_later_certificates(fair_run, tmp_path):
    fresh = sf.certify_map(fair_run, "2x2", epsilon=0.5, attempts=Attempts(tmp_path))
    for grid, delta in zip(
        ["1x2", "2x1", "1x3", "3x1", "1x4"], [0.4, 0.4, 0.05, 0.05, 0.05], strict=True
    ):
        sf.certify_map(fair_run, grid, epsilon=0.5, delta=delta)
    quoted = spatialfair("certify", "--run", fair_run.folder, "--partitioning", "2x2", "--dry-run")
    assert "This will be test 6" in quoted.stdout
    assert not certify_map_cost(fair_run, "2x2").repeat
    sixth = sf.certify_map(fair_run, "2x2", epsilon=0.5)
    assert sixth.headline.startswith("Certified with 95% confidence")
    assert sixth.upper_bound - sixth.gap > 1.7 * (fresh.upper_bound - fresh.gap)


def test_only_a_samples_tests_are_forgotten_the_next_day(monkeypatch):
    own = sf.Table.from_frame(borrowers(1000))
    tables = own, replace(own, sample=True)
    for table in tables:
        sf.certify(table, QUESTION)
    other = replace(QUESTION, seed=1)
    assert [certify_cost(each, other).number for each in tables] == [2, 2]
    tomorrow = SimpleNamespace(today=lambda: date.today() + timedelta(1))
    monkeypatch.setattr("spatialfair_core.store.attempts.date", tomorrow)
    assert [certify_cost(each, other).number for each in tables] == [2, 1]
    assert sf.load_adult().sample


@pytest.mark.parametrize(("confidence", "certified"), [(0.95, True), (0.9, False), (0.0, False)])
def test_a_stored_certificate_stands_only_with_the_confidence_asked_for(
    tmp_path, confidence, certified
):
    with zipfile.ZipFile(APP_ROOT / "tests/stored/workspace-format-1.zip") as stored:
        (name,) = (each for each in stored.namelist() if each.endswith("guarantee.json"))
        fields = json.loads(stored.read(name))
    fields["certificate"]["confidence"] = confidence
    (tmp_path / "guarantee.json").write_text(json.dumps(fields))
    certificate = sf.open_guarantee(tmp_path).certificate
    assert certificate.certified == ("Certified with" in certificate.to_text()) == certified


def test_a_reader_can_recompute_a_certificate_from_its_files(tmp_path):
    frame = borrowers()
    frame.to_csv(tmp_path / "t.csv", index=False)
    certificate = sf.certify(tmp_path / "t.csv", replace(QUESTION, seed=7), tmp_path).certificate
    text, rows = (
        (tmp_path / "certificate.txt").read_text("utf-8"),
        pd.read_csv(tmp_path / "predictions.csv"),
    )
    held_out = rows["held_out"] == 1
    assert shifted_gap(frame[held_out], rows["prediction"][held_out]) == pytest.approx(
        certificate.gap
    )
    assert "Seed: 7" in text
    for name in ("t.csv", "model.json"):
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() in text


def test_a_maps_result_names_its_run_and_borders_even_without_a_solution(steered_run):
    certificate = sf.certify_map(steered_run, "1x4", epsilon=0.001)
    prediction = hashlib.sha256((steered_run.folder / "prediction.tif").read_bytes()).hexdigest()
    assert re.match("No solution found for .* on 1x4", certificate.headline)
    assert "gap is itself over the limit" in certificate.advice
    for part in (f"Run: {steered_run.folder.name}", "Seed: 0", prediction, "bound is approximate"):
        assert part in certificate.to_text()


def test_a_bound_that_comes_from_a_small_group_names_it():
    frame = borrowers(10_000)
    frame.loc[:59, "district"] = "Isles"
    question = replace(QUESTION, constraint="equalised-odds", mix={})
    advice = sf.certify(frame, question).certificate.advice
    assert re.search(r"too little data.* Isles, with \d\d held-out rows with", advice)


def test_row_numbers_of_a_table_sorted_by_outcome_are_no_feature():
    frame = borrowers(3000).sort_values("repaid").assign(case=range(3000))
    question = replace(QUESTION, epsilon=0.5)
    guarantee = sf.certify(frame, question)
    assert guarantee.model == sf.certify(frame.drop(columns="case"), question).model
    assert "Not used, being identifiers: case." in guarantee.certificate.notes
    assert sf.certify(frame, replace(question, keep=["case"])).certificate.accuracy > 0.95


@pytest.mark.parametrize("rows", [60, 400, 5000])
def test_identifiers_are_told_from_measurements_whose_values_are_all_distinct(rows):
    rng, count = np.random.default_rng(0), np.arange(rows)
    incomes = rng.lognormal(16, 0.7, rows).round()
    identifiers = {
        "shuffled": rng.permutation(rows),
        "by tens": 10 * rng.permutation(rows) + 1000,
        "filtered": rng.permutation(2 * rows)[:rows],
        "two series": rng.permutation(count + 10**6 * (count > rows / 3)),
        "started again": count % (rows // 2 + 3),
        "with holes": rng.integers(500, 1500, rows).cumsum(),
        "account": rng.integers(10**9, 10**10, rows),
        "text": [f"P-{each}" for each in count],
        "householdID": rng.permutation(count // 2) * 37,
        "CUSTID": count // 2,
        "entered": 44_000 + count / 24,
    }
    measurements = {
        "height": rng.normal(170, 9, rows),
        "sorted height": np.sort(rng.normal(170, 9, rows)),
        "income": incomes,
        "sorted income": np.sort(incomes),
        "paid": rng.integers(100_000, 999_999, rows),
        "age": rng.integers(18, 90, rows),
        "sorted score": np.sort(rng.normal(500, 100, rows).round()),
        "year": 2000 + count % 12,
    }
    table = sf.Table.from_frame(pd.DataFrame(identifiers | measurements))
    assert [each.name for each in table.columns if is_identifier(each)] == list(identifiers)


def test_a_person_with_several_rows_counts_once():
    people = borrowers(500).assign(SERIALNO=range(500))
    panel = people.loc[people.index.repeat(12)].sample(frac=1, random_state=0)
    problem = Problem.pose(sf.Table.from_frame(panel), QUESTION)
    assert sorted(panel["SERIALNO"].to_numpy()[np.concatenate(problem.parts)]) == [*range(500)]
    assert "5,500 rows repeat another row's SERIALNO" in problem.notes[-1]
    restarted = sf.Table.from_frame(borrowers(1000).assign(row=np.arange(1000) % 500))
    assert (Problem.pose(restarted, QUESTION).cells != MISSING).all()


def test_what_gives_the_outcome_away_or_defies_a_threshold_is_named():
    frame = borrowers(2000).dropna().assign(repaid=lambda rows: rows["savings"] > 0)
    table = sf.Table.from_frame(frame)
    for label, positive, telling in (("repaid", "True", "savings"), ("savings", ">0", "repaid")):
        notes = Problem.pose(table, replace(QUESTION, label=label, positive=positive)).notes
        assert any(note.startswith(f"{telling} alone gives") for note in notes)
    assert not Problem.pose(sf.Table.from_frame(borrowers(2000)), QUESTION).notes
    capped = frame.assign(savings=frame["savings"].astype(object).where(frame["savings"] < 2, "2+"))
    with pytest.raises(sf.InputError, match=r"savings holds 2\+"):
        sf.certify(capped, replace(QUESTION, label="savings", positive=">=1"))


def test_na_is_a_value_only_among_codes():
    table = parse_table("t.csv", b"region,age\nEU,1\nAS,NA\nNA,3\n")
    assert (table["region"].levels, table["age"].levels) == (("AS", "EU", "NA"), ("1", "3"))


def test_a_maps_certificate_names_the_partitions_that_have_no_labels(tmp_path):
    image, truth = lopsided_land()
    west = write_raster(tmp_path / "a.tif", np.where(np.arange(120) < 60, truth, 9), nodata=9)
    scene = sf.load_scene(write_raster(tmp_path / "b.tif", image), west)
    run = sf.train(scene, tmp_path / "run", sf.Settings(goal="none"), protect="1x2")
    text = sf.certify_map(run, "2x2", epsilon=0.5).to_text()
    assert "only 2 of the 4 partitions" in text
    assert "not covered: r1c2, r2c2." in text
    with pytest.raises(sf.InputError, match="lie in 1 of the partitions"):
        sf.certify_map(run, "1x2")


def test_a_measurement_needs_a_threshold(tmp_path):
    frame = borrowers(2000)
    frame.to_csv(tmp_path / "t.csv", index=False)
    table, question = sf.Table.from_frame(frame), replace(QUESTION, label="savings")
    with pytest.raises(sf.InputError, match=r"savings is a measurement.*threshold"):
        sf.certify(table, replace(question, positive="0.5"))
    for rule, yes in {">=0,5": frame["savings"] >= 0.5, "< -1": frame["savings"] < -1}.items():
        cells = Problem.pose(table, replace(question, positive=rule)).cells
        assert cells.tolist().count(MISSING) == frame["savings"].isna().sum()
        assert ((cells != MISSING) & (cells % 2 == 1)).tolist() == yes.tolist()
    words = ["certify", "--table", str(tmp_path / "t.csv"), "--group", "district", "--shift", "age"]
    for label, subject in {"savings>=1": "savings ≥ 1 in", "savings<0": "savings < 0 in"}.items():
        done = CliRunner().invoke(app, [*words, "--label", label])
        assert subject in done.stdout
        assert done.stderr.startswith("This will be")


def test_a_name_is_one_value_however_its_accents_are_encoded():
    composed, decomposed = "S\u00e3o Paulo", "Sa\u0303o Paulo"
    text = f"regia\u0303o,n\n{composed},1\n{decomposed},2\n{decomposed.upper()}\u200b,3\n"
    column = parse_table("t.csv", text.encode())["regi\u00e3o"]
    assert (column.levels, column.codes.tolist()) == ((composed,), [0, 0, 0])
    assert column.find(decomposed) == 0


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_workbook_is_read_from_a_sheet_that_its_user_sees(tmp_path, state):
    book = openpyxl.Workbook()
    lookup, shown = book.active, book.create_sheet("Loans")
    book.create_chartsheet("Chart", 0).add_chart(openpyxl.chart.BarChart())
    for row in range(30):
        lookup.append(["code", row])
    lookup.sheet_state, book.active = state, shown
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(sf.InputError, match="Unhide the one to read: Sheet"):
        sf.read_table(tmp_path / "t.xlsx")
    for row in (["town", "pay"], ["A", 1], ["B", 2]):
        shown.append(row)
    book.save(tmp_path / "t.xlsx")
    assert sf.read_table(tmp_path / "t.xlsx")["town"].levels == ("A", "B")


def test_the_command_predicts_every_row_of_a_messy_file(tmp_path):
    frame = borrowers()
    frame.loc[::3, "repaid"] += "."
    frame.loc[5, "district"], frame.loc[6, "district"] = None, "East"
    (tmp_path / "t.csv").write_text(
        "Loans;;\n\n" + frame.to_csv(sep=";", decimal=",", index=False), "utf-8-sig"
    )
    done = spatialfair(
        *(
            "certify",
            "--table",
            tmp_path / "t.csv",
            "--label",
            "repaid=yes",
            "--group",
            "district=North,South",
        ),
        *(
            "--shift",
            "age",
            "--mix",
            "young=0.8",
            "--epsilon",
            0.1,
            "--out",
            tmp_path / "out",
            "--json",
        ),
    )
    result, predicted = (
        json.loads(done.stdout),
        pd.read_csv(tmp_path / "out/predictions.csv")["prediction"],
    )
    assert result["certified"]
    assert shifted_gap(frame, predicted) <= result["upper_bound"] <= 0.1
    assert "“yes” and “yes.” were taken as one" in " ".join(result["notes"])
    assert {each.column for each in sf.open_guarantee(tmp_path / "out").model.inputs} == {
        "wage",
        "savings",
        "job",
    }


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"groups": ["North", "West"]}, "No row has 'West' in district"),
        ({"mix": {"child": 0.1}}, "No row has 'child' in age"),
        ({"mix": {"young": 0.5, "old": 0.6}}, "adds up to 1.1"),
        ({"groups": ["North", "Alone"]}, "The group Alone has no rows"),
        ({"label": "income"}, "no column 'income'"),
        ({"shift": "wage", "mix": {}}, "limit is 60"),
        ({"drop": ["wage", "savings", "job"]}, "No column is left"),
    ],
)
def test_a_question_that_cannot_be_answered_names_the_cause(choices, message):
    frame = borrowers(500)
    frame.loc[0, "district"] = "Alone"
    with pytest.raises(sf.InputError, match=message):
        sf.certify(frame, replace(QUESTION, **{"groups": ["North", "South"]} | choices))


@pytest.mark.parametrize(
    "text",
    [
        'pay,town\n1234.5,Île\n"0,25",île\n-,B\n',
        "pay,town\n1234.5,Île\n0.25,île\n?,B\n",
        "\ufeffPay survey\r\n\r\npay ; town\r\n1.234,5; Île \r\n;\r\n0,25;ÎLE\r\nNA;B\r\n",
        'pay\ttown\t\n"1,234.5"\tÎle\t\n.25\tÎle.\t\n\tB\t\n',
        'sep=,\npay,town\n"1234,5",Île\npay,town\n"0,25",Île\n,B',
    ],
)
def test_tables_as_people_save_them_read_the_same(text):
    table = parse_table("t.csv", text.encode())
    assert table["PAY"].numbers[table["pay"].codes[:2]].tolist() == [1234.5, 0.25]
    assert (table["pay"].codes[2], table["town"].codes.tolist()) == (MISSING, [1, 1, 0])


def test_numbers_typed_into_a_spreadsheet_as_text_share_a_decimal_mark(tmp_path):
    typed = {"rate": ["0,5", "1,25"], "pay": ["1.200", "950"], "true": [1.234, 2.345]}
    pd.DataFrame(typed).to_excel(tmp_path / "t.xlsx", index=False)
    values = [each.values.tolist() for each in sf.read_table(tmp_path / "t.xlsx").columns]
    assert values == [[0.5, 1.25], [1200, 950], [1.234, 2.345]]


def test_a_spreadsheet_reads_like_its_csv(tmp_path):
    frame = borrowers(50).assign(rooms=range(50))
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    frame.to_csv(tmp_path / "t.csv", index=False)
    sheet, text = (
        [(c.name, c.levels, c.codes.tolist()) for c in sf.read_table(tmp_path / name).columns]
        for name in ("t.xlsx", "t.csv")
    )
    assert sheet == text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "no table"),
        ("t.csv", b"a,b\n1,\xe9\n", "not UTF-8"),
        ("t.csv", b"a,b\n1,2\n1,2\n1,2,3\n", "row 4"),
        ("t.csv", b'a,b\n1,2\n1,"5 inch\n1,2\n1,2\n', "row 3, opens a quote"),
        ("t.xlsx", b"a,b", "not a spreadsheet"),
    ],
)
def test_bad_tables_name_the_cause(name, content, message):
    with pytest.raises(sf.InputError, match=message):
        parse_table(name, content)


def test_a_maps_certificate_reweights_its_classes(fair_run):
    certificate = sf.certify_map(fair_run, "1x4", mix={"7": 0.7}, epsilon=0.5)
    test, truth, _, predicted = rasters_of(fair_run, 3)
    now = np.mean(fair_run.labels.values == 1)
    weights, zones = (
        np.where(truth == 7, 0.7 / now, 0.3 / (1 - now)),
        oracle.grid_zones(test.shape, 1, 4)[test],
    )
    whole, east = (
        np.average((truth == predicted)[z], weights=weights[z]) for z in (zones >= 0, zones == 3)
    )

    assert (certificate.accuracy, certificate.gap) == pytest.approx((whole, whole - east))
    assert certificate.certified
    assert certificate.worst_case == "in “r1c4”, below the whole"
    assert "new imagery" in certificate.to_text()
    stricter = sf.certify_map(
        fair_run, "1x4", mix={"7": 0.7}, epsilon=certificate.upper_bound - 0.001
    )
    assert (stricter.certified, stricter.attempts) == (False, 1)


def test_a_block_split_is_bounded_by_its_blocks(land, steered_run, tmp_path):
    sf.train(land, tmp_path, sf.Settings(goal="none", split="blocks"))
    done = spatialfair(
        "certify",
        "--run",
        tmp_path,
        "--partitioning",
        "1x4",
        "--shift",
        "2x1",
        "--mix",
        "r1c1=+20%",
        "--json",
    )
    by_blocks, by_pixels = json.loads(done.stdout), sf.certify_map(steered_run, "1x4")
    assert by_blocks["units"] == "108 held-out blocks of 8 × 8 pixels"
    assert by_blocks["upper_bound"] - by_blocks["gap"] > 2 * (by_pixels.upper_bound - by_pixels.gap)
    assert [each["high"] for each in by_blocks["strata"]] == pytest.approx([0.6, 0.5])
