import re

from tests.support.borrowers import borrowers


def test_a_table_and_then_a_map_are_certified(visitor, tmp_path):
    borrowers().assign(case=range(20_000)).to_csv(tmp_path / "loans.csv", index=False)
    visitor.open("Guarantee")
    visitor.sees("Future share of Female")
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
    visitor.sees("Certified with 95% confidence")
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
    visitor.sees(re.compile("No solution found.*below the whole"))
    visitor.sees("It does not cover new imagery")
    visitor.sees("This repeats test 1 on this data, and costs nothing")
