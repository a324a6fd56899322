import asyncio

import pytest
from starlette.responses import PlainTextResponse

from spatialfair_core.ui.server.access import KEY_VARIABLE, Gate


def ask(query="", client="127.0.0.1", kind="http", path="/map-assets/a", **headers):
    """The first message with which the gate, or the app behind it, answers. No socket is used."""
    headers = {"host": "127.0.0.1:8501"} | headers
    scope = {
        "type": kind,
        "path": path,
        "query_string": query.encode(),
        "client": (client, 1),
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }
    sent = []

    async def send(message):
        sent.append(message)

    asyncio.run(Gate(PlainTextResponse("in"))(scope, None, send))
    return sent[0]


def test_by_default_only_this_machine_is_served():
    assert ask()["status"] == ask(host="localhost:1", origin="http://localhost:1")["status"] == 200
    assert ask(client="192.0.2.1")["status"] == 403
    assert ask(host="rebound.example")["status"] == 403
    assert ask(origin="http://other.example")["status"] == 403
    assert ask(kind="websocket", origin="http://other.example")["type"] == "websocket.close"


def test_a_shared_server_needs_its_key_and_gives_each_visitor_a_name(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "secret")
    cookies = [
        "; ".join(
            v.decode().split(";")[0] for k, v in ask("key=secret")["headers"] if k == b"set-cookie"
        )
        for _ in range(2)
    ]
    assert cookies[0] != cookies[1]
    assert ask(cookie=cookies[0], client="192.0.2.1", host="classroom")["status"] == 200


def test_a_link_with_the_key_opens_the_view_that_it_names(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "secret")
    headers = dict(ask("view=A+map&key=secret", path="//other.example/guarantee")["headers"])
    assert headers[b"location"] == b"./guarantee?view=A+map"


@pytest.mark.parametrize(
    "attempt",
    [
        {},
        {"query": "key=wrong"},
        {"cookie": "spatialfair_key=secret; spatialfair_visitor=../other"},
    ],
)
def test_a_shared_server_serves_nothing_else(monkeypatch, attempt):
    monkeypatch.setenv(KEY_VARIABLE, "secret")
    assert ask(**attempt)["status"] == 403
