import asyncio
import http.server
import json
import socket
import threading
import urllib.request
import wsgiref.simple_server

import aiohttp
import apps
import httpx
import pytest
import requests
import uvicorn
import werkzeug.test
from fastapi.testclient import TestClient

HEADERS = {"Authorization": "Bearer canary-0123456789", "Content-Type": "application/json"}
BODY = b'{"n": 21}'
LONG = "and so on " * 500 + "to the end"


class Plain(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        answer = json.dumps({"n": apps.double(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["n"])}).encode()
        self.send_response(201)
        self.end_headers()
        self.wfile.write(answer)


@pytest.fixture(scope="module", params=["wsgiref", "uvicorn", "plain"])
def url(request):
    if request.param == "uvicorn":
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(apps.asgi, log_level="error"))
        threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    else:
        plain = request.param == "plain"
        server = http.server.HTTPServer(("127.0.0.1", 0), Plain) if plain else wsgiref.simple_server.make_server("127.0.0.1", 0, apps.wsgi)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        listener = server.socket
    return f"http://127.0.0.1:{listener.getsockname()[1]}/double?page=2"


async def by_async_httpx(url, body):
    async with httpx.AsyncClient(trust_env=False) as client:
        return (await client.post(url, content=body, headers=HEADERS)).json()


async def by_aiohttp(url, body):
    async with aiohttp.ClientSession() as session, session.post(url, data=body, headers=HEADERS) as response:
        return json.loads(await response.read())


CLIENTS = {
    "urllib": lambda url, body=BODY: json.load(urllib.request.urlopen(urllib.request.Request(url, body, HEADERS))),
    "requests": lambda url, body=BODY: requests.post(url, body, headers=HEADERS).json(),
    "httpx": lambda url, body=BODY: httpx.post(url, content=body, headers=HEADERS, trust_env=False).json(),
    "async_httpx": lambda url, body=BODY: asyncio.run(by_async_httpx(url, body)),
    "aiohttp": lambda url, body=BODY: asyncio.run(by_aiohttp(url, body)),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_socket(url, client):
    assert CLIENTS[client](url) == {"n": 42}


@pytest.mark.parametrize("client", CLIENTS)
def test_long(url, client, monkeypatch):
    monkeypatch.setitem(HEADERS, "X-Note", LONG)
    assert CLIENTS[client](url, json.dumps({"n": LONG}).encode()) == {"n": 2 * LONG}


def pieces():
    yield from (b'{"n": "', LONG.encode(), b'"}')


async def async_pieces():
    for piece in pieces():
        yield piece


@pytest.mark.parametrize("url", ["uvicorn"], indirect=True)
@pytest.mark.parametrize("client", CLIENTS)
def test_streamed(url, client, monkeypatch):
    monkeypatch.setitem(HEADERS, "X-Note", LONG)
    assert CLIENTS[client](url, async_pieces() if client in ("async_httpx", "aiohttp") else pieces()) == {"n": 2 * LONG}


@pytest.mark.parametrize("client", CLIENTS)
def test_refused(client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises((OSError, httpx.ConnectError)):
            CLIENTS[client](f"http://127.0.0.1:{closed.getsockname()[1]}/")


def test_flask_client():
    assert apps.wsgi.test_client().post("/double", json={"n": 21}).json == {"n": 42}


def test_flask_stream():
    assert apps.wsgi.test_client().get("/stream").data == b"8"


def test_fastapi_client():
    assert TestClient(apps.asgi).post("/double", json={"n": 21}).json() == {"n": 42}


def test_written_to_a_client():
    def writes(environ, start_response):
        start_response("200 OK", [("Content-Type", "text/plain")])(b"written, ")
        return [b"returned"]

    assert werkzeug.test.Client(writes).get("/written").data


def test_no_status():
    def silent(environ, start_response):
        return []

    async def async_silent(scope, receive, send):
        pass

    silent({"REQUEST_METHOD": "GET", "PATH_INFO": "/silent"}, None)
    asyncio.run(async_silent({"type": "http", "method": "GET", "path": "/silent"}, None, None))
