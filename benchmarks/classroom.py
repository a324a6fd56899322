"""A class of 20 on one server, and the server's memory over 50 runs. Needs Chromium and Linux.

python -m benchmarks.classroom
"""

import re
import tempfile
import time
from pathlib import Path

from benchmarks.harness import print_table
from spatialfair_core.store.run import open_run
from spatialfair_core.ui.server.access import KEY_VARIABLE
from tests.browser.driver import Server, Visitor, chromium

VISITORS, RUNS = 20, 50


def megabytes(server: Server) -> str:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return f"{int(re.findall(r'VmRSS:.*?([0-9]+)', status)[0]) // 1024} MB"


def prepare(visitor: Visitor, seed: int) -> None:
    """Each run has its own seed, so that none is replayed."""
    visitor.press("More settings")
    visitor.type("Seed", str(seed))
    visitor.page.keyboard.press("Escape")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        workspace = Path(scratch, "workspace")

        def wait_for_runs(count: int) -> list[Path]:
            deadline = time.monotonic() + 900
            while len(found := list(workspace.glob("visitors/*/runs/*/*/run.json"))) < count:
                assert time.monotonic() < deadline, server.log.read_text()
                visitors[0].page.wait_for_timeout(300)
            return found

        with Server(workspace, {KEY_VARIABLE: "key"}) as server:
            visitors = []
            for seed in range(VISITORS):
                visitors.append(visitor := Visitor(browser, server.printed_link, height=700))
                visitor.open("Train")
                visitor.choose("Scene", "Simulated farmland")
                prepare(visitor, seed)
            started = time.perf_counter()
            for visitor in visitors:
                visitor.press("Start")
            runs = wait_for_runs(VISITORS)
            rows = [
                [
                    f"{VISITORS} visitors' runs, all started at once",
                    f"{time.perf_counter() - started:.0f} s",
                ]
            ]
            for visitor in visitors:
                visitor.sees("On test pixels.")
            owners = {
                (path.parents[3], open_run(path.parent).record.settings.seed) for path in runs
            }
            errors = sum(
                len(each.script_errors) + each.page.get_by_test_id("stException").count()
                for each in visitors
            )
            rows.append(
                [
                    "Distinct workspaces, seeds; errors",
                    f"{len(dict(owners))}, {len(set(dict(owners).values()))}; {errors}",
                ]
            )
            rows.append([f"Memory after {VISITORS} runs", megabytes(server)])

            for done in range(VISITORS, RUNS, 10):
                for seed, visitor in enumerate(visitors[:10], done):
                    prepare(visitor, seed)
                for visitor in visitors[:10]:
                    visitor.press("Start")
                wait_for_runs(done + 10)
                rows.append([f"Memory after {done + 10} runs", megabytes(server)])
        assert "Traceback" not in server.log.read_text(), server.log.read_text()
    print_table(["What", "Measured"], rows)


if __name__ == "__main__":
    main()
