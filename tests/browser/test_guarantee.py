import re

from tests.test_certifying import borrowers


def test_a_table_and_then_a_map_are_certified(visitor, tmp_path):
    borrowers().to_csv(tmp_path / "loans.csv", index=False)
    visitor.open("Guarantee")
    visitor.sees("Future share of Female")
    visitor.upload(0, tmp_path / "loans.csv")
    visitor.sees("20,000 rows")
    for label, column in (
        ("Predict", "repaid"),
        ("Be fair across", "district"),
        ("When the mix changes in", "age"),
    ):
        visitor.choose(label, column)
    visitor.choose("Shares that will change", "young")
    visitor.type("Gap allowed", "12")
    visitor.press("Train and test")
    visitor.sees("Certified with 95% confidence")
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
