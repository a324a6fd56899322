import subprocess
import sys
import zipfile

from spatialfair_core.locations import APP_ROOT
from tests.browser.driver import Server, Visitor


def test_the_wheel_runs_the_dashboard_and_samples_from_another_directory(browser, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=APP_ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert [path.name for path in (tmp_path / "site").glob("*[!o]")] == ["spatialfair_core"]
    assert (tmp_path / "site/spatialfair_core/presentation/reports/report.html").exists()
    # A marked page proves that the wheel's copy is the one that runs.
    with (tmp_path / "site/spatialfair_core/pages/data.py").open("a") as page:
        page.write("st.text('from the wheel')\n")

    with Server(tmp_path / "workspace", {"PYTHONPATH": str(tmp_path / "site")}) as server:
        visitor = Visitor(browser, server.url + "partitionings")
        assert len(visitor.fills()) == 49
        visitor.open("Data")
        visitor.sees("from the wheel")
        visitor.choose("Scene", "Raleigh")
        visitor.sees("“Raleigh” has 183,417 labelled pixels")
        visitor.open("Glossary")
        visitor.sees("Noise floor")
        assert visitor.outside_requests == []
