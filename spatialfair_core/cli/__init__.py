"""The command line. Commands import the library when they run, so that `--help` is quick."""

import sys

import typer

from spatialfair_core.cli import (
    auditing,
    certifying,
    dashboard,
    exporting,
    gerrymandering,
    studying,
    training,
)
from spatialfair_core.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(dashboard.serve)
for command in (
    training.train,
    training.resume,
    exporting.export,
    studying.compare,
    training.predict,
    auditing.audit,
    gerrymandering.gerrymander,
    studying.recommend,
    certifying.certify,
):
    app.command()(command)


def main() -> None:
    """Exit with 0 on success, and with 2 on bad input."""
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
