"""Outgoing requests of aiohttp."""

from __future__ import annotations

from .hooks import after, before
from .native import peek, text
from .payload import REQUEST_BODY, RESPONSE_BODY, Body, pending_bodies, send_body, shown_headers
from .safe import RecentByAddress, comes_from, type_name
from .sending import Exchange, stream_ends
from .serving import address
from .taps import snapshot

_MODULE = "aiohttp.client_reqrep"
# An exchange is handed from its request to its response.
_pending = RecentByAddress()


class _Exchange(Exchange):
    """The last headers are added only once there is a connection."""

    first_headers: dict[str, str]


def _headers(request: object) -> dict[str, str]:
    headers = peek(request, "headers")
    return shown_headers(list(headers.items())) if comes_from(headers, "multidict") else {}


@before("aiohttp.connector", "BaseConnector.connect")
def _began(req: object) -> None:
    url = peek(req, "url")
    if not comes_from(url, "yarl"):
        return
    origin, headers = f"{url.scheme}://{address((url.raw_host, url.explicit_port))}", _headers(req)
    exchange = _Exchange(text(peek(req, "method")), origin, url.raw_path_qs, headers)
    exchange.first_headers = headers
    payload = peek(req, "body") if peek(req, "_body") is None else peek(req, "_body")
    if type(content := peek(payload, "_value")) is bytes:
        send_body(exchange.span, REQUEST_BODY, [content])
    elif payload is not None and type(payload) is not bytes:
        exchange.request_body = Body(exchange.span, REQUEST_BODY)
    _pending.put(req, exchange)


@after("aiohttp.connector", "BaseConnector.connect")
def _connected(req: object, result: object, error: object) -> None:
    if error is not None:
        _sent(req, None, error)
    elif exchange := _pending.get(req):
        transport = peek(result, "_protocol", "transport")
        exchange.connect(*stream_ends(transport, "uvloop" if comes_from(transport, "uvloop") else "asyncio", "sockname", "peername"))
        if exchange.request_body:
            exchange.request_body.announce()
            pending_bodies.put(req, exchange.request_body)


@after(_MODULE, "ClientRequest.send", "ClientRequestBase._send")
def _sent(self: object, result: object, error: object) -> None:
    if exchange := _pending.take(self):
        headers = _headers(self)
        exchange.complete_headers(headers, are_new=headers != exchange.first_headers)
        if error is None:
            _pending.put(result, exchange)
        else:
            exchange.finish(None, None, error)


@before(_MODULE, "ClientRequest.write_bytes", "ClientRequest._write_bytes")
def _writing(self: object, writer: object) -> None:
    if body := pending_bodies.take(self):
        pending_bodies.put(writer, body)


@before("aiohttp.http_writer", "StreamWriter.write")
def _chunk_written(self: object, chunk: object) -> None:
    if body := pending_bodies.get(self):
        body.add(chunk)


@after(_MODULE, "ClientRequest.write_bytes", "ClientRequest._write_bytes")
def _written(writer: object) -> None:
    if body := pending_bodies.take(writer):
        body.end(whole=peek(writer, "_eof") is True)


@after(_MODULE, "ClientResponse.start")
def _answered(self: object, error: object) -> None:
    """The body is taken as it arrives, so the program need not read it."""
    if not (exchange := _pending.take(self)):
        return
    exchange.finish(peek(self, "status"), peek(self, "_raw_headers"), error)
    content = peek(self, "content")
    if error is not None or type_name(content) == "EmptyStreamReader":
        return
    body = Body(exchange.span, RESPONSE_BODY)
    pending_bodies.put(content, body)
    arrived = snapshot(peek(content, "_buffer"))
    for chunk in [None] if arrived is None else arrived:
        body.add(chunk)
    if peek(content, "_eof") is True:
        _all_arrived(content)


@before("aiohttp.streams", "StreamReader.feed_data")
def _arrived(self: object, data: object) -> None:
    if body := pending_bodies.get(self):
        body.add(data)


@before("aiohttp.streams", "StreamReader.feed_eof")
def _all_arrived(self: object) -> None:
    if body := pending_bodies.take(self):
        body.end()


@before("aiohttp.streams", "StreamReader.__init__", "StreamReader.set_exception")
def _abandoned(self: object) -> None:
    pending_bodies.abandon(self)
