"""The command line. Commands import the library when they run, so that `--help` is quick."""

import atexit
import gc
import io
import sys

import typer

from spatialfair_core.cli import audit, certify, dashboard, export, gerrymander, studies, training
from spatialfair_core.cli.option_groups import with_groups
from spatialfair_core.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(dashboard.serve)
for command in (
    training.train,
    training.repair,
    training.resume,
    export.export,
    studies.compare,
    training.predict,
    audit.audit,
    gerrymander.gerrymander,
    studies.recommend,
    certify.certify,
):
    app.command()(with_groups(command))


def main() -> None:
    """Exit with 0 on success, and with 2 on bad input or when the system refuses a file."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it has no α or δ
            stream.reconfigure(errors="namereplace")
    atexit.register(gc.freeze)  # or Python walks every imported object once more before it exits
    try:
        app()
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        from spatialfair_core.io.output_files import describe_os_error

        _fail(describe_os_error(error))


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
