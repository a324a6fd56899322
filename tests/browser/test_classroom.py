import re

import numpy as np
import pytest

from spatialfair_core.ui.server.access import KEY_VARIABLE
from tests.browser.driver import Server, Visitor
from tests.browser.steps import ask_for_a_long_run, give_files, load_scene
from tests.support.rasters import lopsided_land, write_raster

# As on a busy machine or a school's network.
SLOW_UPLOADS = """() => {
  const send = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (body) { setTimeout(() => send.call(this, body), 1500) };
}"""


def test_visitors_need_the_key_have_their_own_work_and_share_identical_runs(
    browser, workspace_folder, land_files
):
    with Server(workspace_folder, {KEY_VARIABLE: "secret"}) as server:
        stranger = Visitor(browser, server.url)
        stranger.sees("Open the link with the access key")
        assert stranger.page.request.get(server.url + "leaflet/leaflet.js").status == 403

        ada, ben = (Visitor(browser, server.printed_link) for _ in range(2))
        for visitor in (ada, ben):
            visitor.open("Train")
            visitor.choose("Scene", "Simulated farmland")
            visitor.choose("Goal", "Base model only")
            visitor.press("Start")
            visitor.sees("On test pixels, over")
        runs = list(workspace_folder.glob("visitors/*/runs/*/*/run.json"))
        assert len({path.parents[3] for path in runs}) == 2
        assert runs[0].read_bytes() == runs[1].read_bytes()  # the time of training included

        load_scene(ada, *land_files)
        ada.view("Load a map")
        assert ada.page.get_by_text("Files on this computer").count() == 0
        ada.view("This scene")
        ada.page.reload()
        ada.sees("“image” has")
        ben.open("Data")
        ben.sees("“Simulated farmland” has")
    assert "Traceback" not in server.log.read_text()


@pytest.mark.slow
def test_a_question_is_answered_and_a_closed_servers_run_is_resumed(
    browser, workspace_folder, land_files, tmp_path
):
    framed = write_raster(tmp_path / "framed.tif", np.pad(lopsided_land()[1][3:-3, 3:-3] + 1, 3))
    with Server(workspace_folder) as server:
        visitor = Visitor(browser, server.url)
        visitor.page.evaluate(SLOW_UPLOADS)
        give_files(visitor, land_files[0], framed)
        visitor.view("Empty ground")
        visitor.sees("in 3 classes")
        visitor.press("Keep this scene")
        visitor.sees("Delete this scene")
        visitor.open("Train")
        ask_for_a_long_run(visitor, "2")
        visitor.page.keyboard.press("Escape")
        visitor.press("Start")
        visitor.sees("So far")
        server.process.terminate()
        server.process.wait()
        visitor.page.close()

    with Server(workspace_folder) as server:
        visitor = Visitor(browser, server.url + "runs")
        visitor.sees("A run was interrupted")
        visitor.sees("It can go on from its base model")
        visitor.press("Resume")
        visitor.sees(re.compile("On test pixels, over"))
        visitor.press("More files")
        packed = visitor.download("The whole run (zip)", tmp_path)
        visitor.page.keyboard.press("Escape")
        visitor.open("Runs")
        visitor.press("Open a run that was exported")
        visitor.upload(0, packed)
        visitor.press("Add it to my runs")
        visitor.sees("2 saved runs")
        visitor.page.keyboard.press("Escape")
        visitor.press("Delete")
        visitor.press("Yes, delete it")
        visitor.sees("1 saved run")
