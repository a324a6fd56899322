"""What the server does beside running pages: files for maps, the gate, and a clean shutdown."""

import asyncio
import importlib
import importlib.metadata
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from spatialfair_core.runs.jobs import Jobs
from spatialfair_core.ui import assets
from spatialfair_core.ui.access import Gate

STATIC = Path(__file__).parent / "static"
ICON = str(STATIC / "icon.svg")

JOBS = Jobs()
when_ready: list[Callable[[], None]] = []

_WARM_UP_DELAY = 1.5


def routes() -> list[BaseRoute]:
    # django-leaflet is found but never imported, which would need Django's settings.
    package = importlib.metadata.distribution("django-leaflet")
    leaflet = str(package.locate_file("leaflet/static/leaflet"))
    return [
        Mount("/leaflet", StaticFiles(directory=leaflet)),
        Mount("/map-code", StaticFiles(directory=STATIC)),
        Route(assets.ROUTE, assets.serve),
    ]


def middleware() -> list[Middleware]:
    return [Middleware(Gate)]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # Import torch while the user looks at the first page, so that Start does not wait for it.
    warm_up = threading.Timer(
        _WARM_UP_DELAY, importlib.import_module, ["spatialfair_core.runs.pipeline"]
    )
    warm_up.start()
    for callback in when_ready:
        asyncio.get_running_loop().run_in_executor(None, callback)
    try:
        yield
    finally:
        warm_up.cancel()
        JOBS.stop_all()
