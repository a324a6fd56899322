import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import spatialfair_core as sf
from spatialfair_core.runs.guarantees.guarantee import Sweep
from spatialfair_core.shift.problem import Problem
from spatialfair_core.tables import MISSING, parse_table
from tests import oracle
from tests.test_cli import spatialfair
from tests.test_training import rasters_of

QUESTION = sf.Question(
    label="repaid", positive="yes", group="district", shift="age", mix={"young": 0.8}, epsilon=0.1
)


def borrowers(rows=20_000, seed=0):
    """Even overall, but among the young the north looks far better than the south."""
    rng = np.random.default_rng(seed)
    north, young = rng.random(rows) < 0.5, rng.random(rows) < 0.2
    wage = rng.normal(size=rows) + np.where(young, 1.2, -0.3) * np.where(north, 1, -1) * 0.6
    savings = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "wage": wage.round(2),
            "savings": np.where(rng.random(rows) < 0.05, np.nan, savings.round(2)),
            "job": rng.choice(["farm", "shop", "none"], rows),
            "district": np.where(north, "North", "South"),
            "age": np.where(young, "young", "old"),
            "repaid": np.where(wage + savings + rng.normal(size=rows) > 0, "yes", "no"),
        }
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


def test_each_retry_lowers_the_stated_confidence_but_a_repeat_does_not():
    frame = borrowers(3000)
    tries = [(frame, 0), (frame, 0), (frame, 1), (frame[::-1], 1), (borrowers(3000, 5), 0)]
    confidences = [
        sf.certify(table, replace(QUESTION, seed=seed)).certificate.confidence
        for table, seed in tries
    ]
    assert confidences == pytest.approx([0.95, 0.95, 0.9, 0.85, 0.95])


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
    now = np.mean(fair_run.labels.classes == 1)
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


def test_a_block_split_is_bounded_by_its_blocks(land, fair_run, tmp_path):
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
    by_blocks, by_pixels = json.loads(done.stdout), sf.certify_map(fair_run, "1x4")
    assert by_blocks["units"] == "108 held-out blocks of 8 × 8 pixels"
    assert by_blocks["upper_bound"] - by_blocks["gap"] > 2 * (by_pixels.upper_bound - by_pixels.gap)
    assert [each["high"] for each in by_blocks["strata"]] == pytest.approx([0.6, 0.5])
