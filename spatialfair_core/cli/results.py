"""What the commands that train print when they end."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from spatialfair_core.cli.terminal import showing_passes

if TYPE_CHECKING:
    from spatialfair_core.presentation.reports.document import Report
    from spatialfair_core.store.comparison import Comparison
    from spatialfair_core.store.recommendation import Recommendation
    from spatialfair_core.store.run import Run


def print_result(result: "Run | Comparison | Recommendation | None", folder: Path) -> None:
    """None is a recommendation that was stopped."""
    from spatialfair_core.presentation.findings import run_findings as findings
    from spatialfair_core.store.comparison import Comparison
    from spatialfair_core.store.run import Run

    stopped = f"Stopped. To go on, repeat the command, or use: spatialfair resume {folder}"
    saved = f"Saved in {folder}"
    if isinstance(result, Run):
        lines = [result.record.notice, findings.headline(result), *findings.caveats(result), saved]
    elif isinstance(result, Comparison):
        lines = [result.notice, *map(result.headline, result.alphas)]
        lines += [saved] if result.finished == result.planned else [result.coverage, stopped]
    else:
        lines = [result.headline, saved] if result else [stopped]
    print(*filter(None, lines), sep="\n")


def save_report(build: Callable[[], "Report"], path: Path, overwrite: bool) -> None:
    with showing_passes("Writing the report"):
        build().save(path, overwrite=overwrite)
    print(f"Report saved as {path}")
