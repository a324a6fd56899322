"""`spatialfair` with no command: the dashboard."""

import ipaddress
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from spatialfair_core.errors import InputError
from spatialfair_core.locations import APP_ROOT, WORKSPACE_VARIABLE

FIRST_PORT = 8501


def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free from 8501.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, visitors need a key.")
    ] = "127.0.0.1",
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Do not open a browser.")
    ] = False,
    workspace: Annotated[
        Path | None, typer.Option(help="The folder for scenes, partitionings and runs.")
    ] = None,
) -> None:
    """See, measure and repair a map's spatial bias. With no command, open the dashboard."""
    if context.invoked_subcommand:
        return
    import click
    from streamlit.web import cli

    from spatialfair_core.store.workspace import Workspace
    from spatialfair_core.ui.server import hooks
    from spatialfair_core.ui.server.access import KEY_VARIABLE, access_key

    address, port = _free_address(host, port)
    if workspace:
        os.environ[WORKSPACE_VARIABLE] = str(workspace)
    shown_host = socket.gethostname() if address.is_unspecified else host
    link = f"http://{f'[{shown_host}]' if ':' in shown_host else shown_host}:{port}/"
    if not address.is_loopback or access_key():
        link += f"?key={quote(os.environ.setdefault(KEY_VARIABLE, secrets.token_urlsafe(16)))}"

    def announce() -> None:
        print(f"SpatialFair is at {link}\nWork is kept in {Workspace.default().root}", flush=True)
        if not no_browser:
            typer.launch(link)

    hooks.when_ready.append(announce)
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "logger.hideWelcomeMessage": "true",  # it asks an outside service for our address
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    with suppress(click.Abort):  # Ctrl-C, once the server has shut down
        cli.main(["run", str(APP_ROOT / "app.py"), *flags], "streamlit", standalone_mode=False)


def _free_address(
    host: str, port: int | None
) -> tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [port] if port else range(FIRST_PORT, FIRST_PORT + 100):
        try:
            with socket.create_server((host, candidate), family=family) as probe:
                return ipaddress.ip_address(probe.getsockname()[0]), candidate
        except OSError as error:
            cause = error.strerror
    raise InputError(f"Cannot listen on {host}: {cause}. Choose another --port or --host.")
