"""A cell that holds a number keeps it, whatever is typed in the cells around it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import spatialfair_core as sf


def test_a_spreadsheets_numbers_stay_as_they_are(tmp_path):
    cells = {"p": [1e-120, 1.234, "0,5", True], 2020: [1, 2, "1", 4]}
    pd.DataFrame(cells).to_excel(tmp_path / "t.xlsx", index=False)
    table = sf.read_table(tmp_path / "t.xlsx")
    assert table["p"].values[:3].tolist() == [1e-120, 1.234, 0.5]
    assert table["p"].texts[3] == "True"
    assert table["2020"].values.tolist() == [1, 2, 1, 4]
    assert table["2020.0"] is table["2020"]  # as a model from release 0.1.0 names it


@pytest.mark.parametrize("number", [float, np.float64, Decimal])
def test_a_data_frames_numbers_stay_as_they_are_beside_decimal_commas(number):
    frame = pd.DataFrame({"rate": [number("1.234"), "0,5", "0,25", number("inf")]})
    values = sf.Table.from_frame(frame)["rate"].values
    assert np.array_equal(values, [1.234, 0.5, 0.25, np.nan], equal_nan=True)


def test_a_legend_in_a_spreadsheet_needs_no_header(tmp_path, land_files):
    rows = pd.DataFrame([(0, "Bare"), (7, "Forest"), (200, "Water")])
    rows.to_excel(tmp_path / "a.xlsx", index=False, header=False)
    legend = sf.load_scene(*land_files, legend=tmp_path / "a.xlsx").legend
    assert [each.name for each in legend.classes] == ["Bare", "Forest", "Water"]
