"""Outgoing requests, and http.client, on which urllib, urllib3 and requests are built."""

from __future__ import annotations

from . import native
from .hooks import after, before
from .native import items, peek, text
from .payload import REQUEST_BODY, RESPONSE_BODY, RESPONSE_HEADERS, Body, framed_body, pending_bodies, send_whole, shown_headers, shown_name
from .safe import RecentByAddress, as_bytes, comes_from
from .serving import address, complete_request, ends
from .taps import follow_reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HTTPS_PORT = 443
# The request that each connection is sending.
_sending = RecentByAddress()


class Exchange:
    """An outgoing HTTP request, from its start until its response's status is in. Making one begins its span."""

    request_body: Body | None = None

    def __init__(self, method: str, origin: str, target: str, headers: dict[str, str]) -> None:
        self._name, self._target = f"{method} {origin}{target}", target
        self.span = native.begin("effect", "http_out", shown_name(self._name), f"{method} {target.partition('?')[0]}", {"headers": headers})

    def complete_headers(self, headers: dict[str, str], are_new: bool = False) -> None:
        """Take the headers that were sent, and whether they differ from those that are shown."""
        complete_request(self.span, self._name, {"headers": headers}, self._target, are_new)

    def connect(self, near: str, far: str) -> None:
        """Send the local and the remote address of the request's connection."""
        if self.span:
            native.send("connect", self.span, near, far)

    def finish(self, status: object, headers: object, error: object) -> None:
        """Send the response's headers, and end the span with the status or the error."""
        if self.span:
            if error is None:
                send_whole(self.span, RESPONSE_HEADERS, headers, named=True)
            native.send("finish", self.span, status if error is None else None, error, None)


def stream_ends(stream: Any, package: str, near: str, far: str) -> tuple[str, str]:
    """Ask a library's stream for its addresses. It may be closed."""
    try:
        return (address(stream.get_extra_info(near)), address(stream.get_extra_info(far))) if comes_from(stream, package) else ("", "")
    except Exception:
        return "", ""


class _PlainExchange(Exchange):
    """A request of http.client, which writes the head and then the body through one method."""

    writes = 0
    is_head_sent = False
    # The file that is being sent.
    tapped: object = None


@before("http.client", "HTTPConnection._send_output")
def _head_sent(self: object) -> None:
    """Begin an outgoing request from the request line and the headers that http.client is about to send."""
    first, *lines = [text(line, "latin-1") for line in items(peek(self, "_buffer"))] or [""]
    method, target, _ = [*first.split(" ", 2), "", ""][:3]
    pairs = [line.partition(": ") for line in lines]
    headers = shown_headers(pairs)
    scheme = "https" if peek(self, "default_port") == _HTTPS_PORT else "http"
    # A request to a proxy has the whole URL.
    origin = f"{scheme}://{headers.get('Host') or text(peek(self, 'host'))}" if target.startswith("/") else ""
    exchange = _PlainExchange(method, origin, target, headers)
    exchange.complete_headers(headers)
    exchange.request_body = framed_body(exchange.span, REQUEST_BODY, pairs)
    _sending.put(self, exchange)


@after("http.client urllib3.connection", "HTTPConnection.connect", "HTTPSConnection.connect")
def _connected(self: object) -> None:
    """Send the addresses of the connection that the request goes over."""
    if exchange := _sending.get(self):
        exchange.connect(*ends(peek(self, "sock")))


@before("http.client", "HTTPConnection.send")
def _sending_data(self: object, data: object) -> bool:
    """Add data that is being sent to the request's body, and report whether it is the head instead.

    Sending the head may open a tunnel, whose request is no part of the body.
    """
    if not (exchange := _sending.get(self)):
        return False
    exchange.writes += 1
    if exchange.writes == 1:
        _connected(self)
    elif exchange.is_head_sent:
        exchange.tapped = follow_reads(data, exchange.request_body.add)
        if exchange.tapped is None:
            exchange.request_body.add(data)
    return bool(exchange.writes == 1)


@after("http.client", "HTTPConnection.send")
def _data_sent(state: bool, self: object, error: object) -> None:
    """Stop following a file that has been sent, and end the request if sending failed."""
    if exchange := _sending.get(self):
        exchange.is_head_sent |= state and error is None
        if exchange.tapped is not None:
            native.tap_methods(exchange.tapped, None)
            exchange.tapped = None
        if error is not None:
            _answered(self, None, error)


@after("http.client", "HTTPConnection.getresponse")
def _answered(self: object, result: object, error: object) -> None:
    """End the request's span with the response or the error, and wait for the program to read the response's body."""
    if not (exchange := _sending.take(self)):
        return
    if exchange.is_head_sent:
        exchange.request_body.end()
    exchange.finish(peek(result, "status"), peek(result, "headers", "_headers"), error)
    if error is None and exchange.span:
        length = peek(result, "length")
        if length != 0:
            pending_bodies.put(result, Body(exchange.span, RESPONSE_BODY, length if type(length) is int else None))


@after("http.client", "HTTPResponse.read", "HTTPResponse.read1")
def _read(self: object, result: object) -> None:
    """Add what the program has read to the response's body, and end the body after its last bytes."""
    if body := pending_bodies.get(self):
        body.add(result)
        # The response lets go of its socket at the body's end.
        if peek(self, "fp") is None:
            body.end()
        if body.is_over:
            pending_bodies.abandon(self)


@after("http.client", "HTTPResponse.readline")
def _line_read(self: object, result: object) -> None:
    """Add a line to the response's body, unless the response is chunked: those lines come through read."""
    if peek(self, "chunked") is not True:
        _read(self, result)


@after("http.client", "HTTPResponse.readinto")
def _read_into(self: object, b: object, result: object) -> None:
    if pending_bodies.get(self):
        _read(self, as_bytes(b, result) if type(result) is int else None)


@before("http.client", "HTTPResponse.__init__", "HTTPResponse.close")
def _closed(self: object) -> None:
    """Drop the pending body of a response that is closed, or of an earlier response that had this address."""
    pending_bodies.abandon(self)


@after("urllib3.response", "HTTPResponse._handle_chunk")
def _chunk_read(self: object, result: object) -> None:
    """Add a chunk to the response's body, since urllib3 takes a chunked response apart by itself."""
    _read(peek(self, "_fp"), result)


@after("urllib3.response", "HTTPResponse._update_chunk_length")
def _chunk_began(self: object) -> None:
    """End the response's body when urllib3 comes to the empty last chunk."""
    if peek(self, "chunk_left") == 0 and (body := pending_bodies.get(peek(self, "_fp"))):
        body.end()
