"""Outgoing requests, and http.client, on which urllib, urllib3 and requests are built."""

from __future__ import annotations

from . import native
from .hooks import after, before
from .native import items, of, peek, text
from .safe import Recent
from .serving import ends, header_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HTTPS_PORT = 443
# The requests whose responses may yet be read, by the response.
_unread = Recent()
# The request that each connection is sending.
_sending = Recent()


class Exchange:
    """A request from its start until its response's status is in."""

    def __init__(self, method: str, origin: str, target: str, headers: dict[str, str]) -> None:
        route = f"{method} {target.partition('?')[0]}"
        self.span = native.begin("effect", "http_out", f"{method} {origin}{target}", route, {"headers": headers})
        self.writes = 0

    def connect(self, near: str, far: str) -> None:
        if self.span:
            native.send("connect", self.span, near, far)

    def write(self, body: object) -> None:
        if self.span and of(body, bytes, str):
            native.send("body", self.span, body, None)

    def finish(self, response: object, status: object, error: object) -> None:
        if self.span:
            native.send("finish", self.span, status if error is None else None, error, None)
        if response is not None:
            _unread.put(response, self.span)


def response_read(response: object, body: Any) -> None:
    """Take the first bytes that the program reads of a response."""
    if of(body, bytes) and bytes.__len__(body) and (span := _unread.take(response)):
        native.send("body", span, None, body)


@before("http.client", "HTTPConnection._send_output")
def _head_sent(self: object) -> None:
    first, *lines = [text(line, "latin-1") for line in items(peek(self, "_buffer"))] or [""]
    method, target, _ = [*first.split(" ", 2), "", ""][:3]
    headers = header_fields([line.partition(": ") for line in lines])
    scheme = "https" if peek(self, "default_port") == _HTTPS_PORT else "http"
    # A request to a proxy has the whole URL.
    origin = f"{scheme}://{headers.get('Host') or text(peek(self, 'host'))}" if target.startswith("/") else ""
    _sending.put(self, Exchange(method, origin, target, headers))


@after("http.client urllib3.connection", "HTTPConnection.connect", "HTTPSConnection.connect")
def _connected(self: object) -> None:
    if exchange := _sending.get(self):
        exchange.connect(*ends(peek(self, "sock")))


@before("http.client", "HTTPConnection.send")
def _data_sent(self: object, data: object) -> None:
    """The head goes first, then the body. A chunked body's first piece has its size before it."""
    if exchange := _sending.get(self):
        exchange.writes += 1
        if exchange.writes == 1:
            _connected(self)
        elif exchange.writes == 2:
            exchange.write(data)


@after("http.client", "HTTPConnection.send")
def _sending_failed(self: object, error: object) -> None:
    if error is not None:
        _answered(self, None, error)


@after("http.client", "HTTPConnection.getresponse")
def _answered(self: object, result: object, error: object) -> None:
    if exchange := _sending.take(self):
        exchange.finish(result, peek(result, "status"), error)


@after("http.client", "HTTPResponse.read", "HTTPResponse.read1")
def _read(self: object, result: object) -> None:
    response_read(self, result)


@after("urllib3.response", "HTTPResponse._handle_chunk")
def _chunk_read(self: object, result: object) -> None:
    """urllib3 takes a chunked response apart by itself."""
    response_read(peek(self, "_fp"), result)
