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
    """An outgoing request that remembers its first headers, since aiohttp adds the last ones only once there is a connection."""

    first_headers: dict[str, str]


def _headers(request: object) -> dict[str, str]:
    headers = peek(request, "headers")
    return shown_headers(list(headers.items())) if comes_from(headers, "multidict") else {}


@before("aiohttp.connector", "BaseConnector.connect")
def _began(req: object) -> None:
    """Begin an outgoing request's span as it asks for a connection, and send its body if that is all at hand."""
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
    """Send the addresses of the request's connection, or end the request if connecting failed."""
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
    """Complete the request's headers, and hand its exchange to the response, or end it with the error."""
    if exchange := _pending.take(self):
        headers = _headers(self)
        exchange.complete_headers(headers, are_new=headers != exchange.first_headers)
        if error is None:
            _pending.put(result, exchange)
        else:
            exchange.finish(None, None, error)


@before(_MODULE, "ClientRequest.write_bytes", "ClientRequest._write_bytes")
def _writing(self: object, writer: object) -> None:
    """File the request's pending body under the writer that its chunks will go through."""
    if body := pending_bodies.take(self):
        pending_bodies.put(writer, body)


@before("aiohttp.http_writer", "StreamWriter.write")
def _chunk_written(self: object, chunk: object) -> None:
    if body := pending_bodies.get(self):
        body.add(chunk)


@after(_MODULE, "ClientRequest.write_bytes", "ClientRequest._write_bytes")
def _written(writer: object) -> None:
    """End the request's body once it has been written."""
    if body := pending_bodies.take(writer):
        body.end(whole=peek(writer, "_eof") is True)


@after(_MODULE, "ClientResponse.start")
def _answered(self: object, error: object) -> None:
    """End the request's span with the response's status and headers.

    Then follow the body as it arrives, so the program need not read it.
    """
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
    """Add a chunk that has arrived to the response's body."""
    if body := pending_bodies.get(self):
        body.add(data)


@before("aiohttp.streams", "StreamReader.feed_eof")
def _all_arrived(self: object) -> None:
    """End the response's body."""
    if body := pending_bodies.take(self):
        body.end()


@before("aiohttp.streams", "StreamReader.__init__", "StreamReader.set_exception")
def _abandoned(self: object) -> None:
    """Drop the pending body of a stream that has failed, or of an earlier stream that had this address."""
    pending_bodies.abandon(self)
