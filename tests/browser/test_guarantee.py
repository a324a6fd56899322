import re

from tests.support.borrowers import borrowers


def test_a_table_and_then_a_map_are_certified(visitor, tmp_path):
    borrowers().assign(case=range(20_000)).to_csv(tmp_path / "loans.csv", index=False)
    visitor.open("Guarantee")
    visitor.sees("of Adult are used")
    visitor.upload(0, tmp_path / "loans.csv")
    visitor.sees("20,000 rows")
    for label, column in (
        ("Predict", "savings"),
        ("Be fair across", "district"),
        ("When the mix changes in", "age"),
    ):
        visitor.choose(label, column)
    visitor.sees("Give the threshold at which savings counts as a yes")
    visitor.type("Threshold", "0.5")
    visitor.sees("This will be the first test on this data")
    visitor.choose("Predict", "repaid")
    visitor.choose("Shares that will change", "young")
    visitor.type("Gap allowed", "12")
    visitor.press("Train and test")
    visitor.press("Stop")
    visitor.sees("The last test of this question was stopped")
    visitor.press("Train and test")
    visitor.sees("Certified with 95% confidence")
    certified = visitor.finding()
    visitor.choose("Columns not to use", "savings")
    visitor.sees("What is saved answers other questions")
    visitor.press("Remove loans.csv")
    visitor.sees("of Adult are used")
    visitor.page.get_by_role("combobox", name="Saved tests (2)").click()
    visitor.page.get_by_role("option", name="· certified ·").click()
    visitor.page.reload()
    visitor.sees("Remove loans.csv")
    assert visitor.finding() == certified
    visitor.page.get_by_text("What was done to the data").click()
    visitor.sees("Not used, being identifiers: case")
    visitor.page.get_by_role("slider", name="Its share of the population").press("Home")
    visitor.sees("over the limit")
    with visitor.page.expect_download() as download:
        visitor.press("Predictions (CSV)")
    assert len(download.value.path().read_text().splitlines()) == 20_001

    visitor.view("A map")
    visitor.sees("Future share of Cropland")
    visitor.press("Test")
    visitor.page.reload()
    visitor.sees(re.compile("No solution found.*below the whole"))
    visitor.sees("It does not cover new imagery")
    visitor.sees("This repeats test 1 on this data, and costs nothing")
    visitor.choose("Borders", "2x2")
    visitor.sees("Press Test")
