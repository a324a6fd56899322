"""The main journeys, with no pointer."""

import re

from tests.support.finished_maps import noisy_map
from tests.support.rasters import write_raster

_FOCUSED = """() => {
  const at = document.activeElement;
  return [at.ariaLabel, at.matches("a, button") && at.textContent];
}"""


def reach(visitor, name, *keys):
    """Press Tab until the control whose name matches has the focus, and then the keys."""
    visitor.settle()
    for _ in range(150):
        visitor.page.keyboard.press("Tab")
        if any(
            re.fullmatch(name, str(each).strip(), re.I) for each in visitor.page.evaluate(_FOCUSED)
        ):
            break
    else:
        raise AssertionError(f"Tab never reaches {name}")
    for key in keys:
        (visitor.page.keyboard.press if key[0].isupper() else visitor.page.keyboard.type)(key)
        visitor.page.wait_for_timeout(150)


def test_a_map_is_loaded_audited_reported_and_repaired_by_keyboard(visitor, tmp_path):
    page, (probabilities, truth) = visitor.page, noisy_map(0, side=100, bias=3)
    files = (
        write_raster(tmp_path / "map.tif", probabilities),
        write_raster(tmp_path / "truth.tif", truth),
    )
    visitor.sees("gaps of 50.0 and 0.0")
    reach(visitor, "Left borders", "ArrowDown", "ArrowDown", "Enter")
    visitor.sees("These two sets of borders agree")

    reach(visitor, "Data", "Enter")
    reach(visitor, "This scene", "ArrowRight", "Space")
    for path in files:
        with page.expect_file_chooser() as chooser:
            visitor.sees("Legend (optional)")
            reach(visitor, ".*Upload", "Enter")
        chooser.value.set_files(path)
        visitor.sees(f"Remove {path.name}")
        reach(visitor, f"Remove {path.name}")
    visitor.sees("If that is right, keep it")
    reach(visitor, "Keep this scene", "Enter")

    reach(visitor, "Compare", "Enter")
    visitor.sees(re.compile("east .* is served badly"))
    with page.expect_download() as download:
        reach(visitor, "Download the report", "Enter")
    assert download.value.suggested_filename == "map-report.html"
    reach(visitor, "More files.*")
    reach(visitor, "Partition", "r2c2 in 2x2", "ArrowDown", "Enter")
    reach(visitor, "Look closer", "Enter")
    visitor.sees("The south-east (r2c2 of 2x2)")
    page.keyboard.press("Escape")

    reach(visitor, "Train", "Enter")
    visitor.sees("Press Start to repair")
    reach(visitor, "More settings.*")
    reach(visitor, "Start", "Enter")
    visitor.sees("On cross-validated labels.")
