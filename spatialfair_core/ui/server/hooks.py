"""What the server does beside running pages: files for maps, the gate, and a clean shutdown."""

import asyncio
import importlib.metadata
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from spatialfair_core.jobs.queue import JOBS, TOUR_JOBS
from spatialfair_core.ui.server import assets
from spatialfair_core.ui.server.access import Gate
from spatialfair_core.ui.server.warm_up import warm_up

STATIC = Path(__file__).parent / "static"
ICON = str(STATIC / "icon.svg")

when_ready: list[Callable[[], None]] = []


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
    closing = threading.Event()
    threading.Thread(target=warm_up, args=(closing,), name="warm-up").start()
    for callback in when_ready:
        asyncio.get_running_loop().run_in_executor(None, callback)
    try:
        yield
    finally:
        closing.set()
        JOBS.cancel_all()
        TOUR_JOBS.cancel_all()
