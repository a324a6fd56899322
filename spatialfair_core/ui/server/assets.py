"""Pictures and outlines, served by URL so that a live map does not send them on every update."""

import hashlib
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.requests import Request
from starlette.responses import Response

ROUTE = "/map-assets/{name}"

Source = TypeVar("Source")


@dataclass(frozen=True, eq=False)
class _Asset:
    name: str
    content: bytes


# An asset lives as long as the object that it was made from.
_by_source: weakref.WeakKeyDictionary[Any, dict[Any, _Asset]] = weakref.WeakKeyDictionary()
_by_name: weakref.WeakValueDictionary[str, _Asset] = weakref.WeakValueDictionary()
# The newest are held a while longer: a browser asks for them after the page's script has ended.
_recent: deque[_Asset] = deque(maxlen=64)


def url_for(make: Callable[[Source], bytes], source: Source) -> str:
    """A URL, relative to a map's frame, for `make(source)`, which is computed once."""
    made = _by_source.setdefault(source, {})
    if make not in made:
        content = make(source)
        name = hashlib.sha256(content).hexdigest()[:32]
        made[make] = _by_name.setdefault(name, _Asset(name, content))
        _recent.append(made[make])
    return "../.." + ROUTE.format(name=made[make].name)


async def serve(request: Request) -> Response:
    asset = _by_name.get(request.path_params["name"])
    if asset is None:
        return Response(status_code=404)
    kind = "image/png" if asset.content.startswith(b"\x89PNG") else "application/geo+json"
    return Response(asset.content, 200, {"Cache-Control": "private, max-age=86400"}, kind)
