"""Outgoing requests of httpx, and of its fork httpx2."""

from __future__ import annotations

from . import native
from .hooks import after, before, clear_mark, marked, set_mark
from .native import items, peek, text
from .payload import REQUEST_BODY, RESPONSE_BODY, Body, pending_bodies, send_body, shown_headers
from .safe import type_name
from .sending import Exchange, stream_ends
from .serving import address
from .taps import EXHAUSTED, ITEM

_SENDS = ("Client._send_single_request", "AsyncClient._send_single_request")


def _modules(*names: str) -> str:
    """Return the names of some modules and of their twins in the fork, such as httpx2._client, joined by spaces."""
    return " ".join(name.replace(".", f"{fork}.", 1) for name in names for fork in ("", "2"))


class _StreamedBody(Body):
    """A body that comes from a generator. Generators that are built on each other give it more than once, and the outermost counts."""

    is_tapped = False

    def report(self, event: int, chunk: object, _argument: object) -> bool:
        """Take a chunk or the end from the generator's tap, and return whether more is wanted."""
        if event == ITEM:
            self.add(chunk)
        else:
            self.end(whole=event == EXHAUSTED)
        return not self.is_over


@before(_modules("httpx._client"), *_SENDS)
def _began(request: object) -> tuple[Exchange, int]:
    """Begin an outgoing request's span, and send or follow its body. Return the exchange and its mark."""
    scheme, _, host, port, path, query = [*items(peek(request, "url", "_uri_reference")), *[None] * 6][:6]
    origin = f"{text(scheme)}://{address((host, port))}"
    target = (text(path) or "/") + (f"?{text(query)}" if text(query) else "")
    headers = shown_headers(peek(request, "headers", "_list"))
    exchange = Exchange(text(peek(request, "method")), origin, target, headers)
    exchange.complete_headers(headers)
    stream = peek(request, "stream")
    if type_name(stream) == "ByteStream":
        send_body(exchange.span, REQUEST_BODY, [peek(stream, "_stream")])
    else:
        exchange.request_body = _StreamedBody(exchange.span, REQUEST_BODY)
        exchange.request_body.announce()
        pending_bodies.put(stream, exchange.request_body)
    # An application that a transport calls directly is beneath this span, and is a request of its own.
    return exchange, set_mark(exchange.span, exchange)


@after(_modules("httpx._client"), *_SENDS)
def _ended(state: tuple[Exchange, int], result: object, error: object) -> None:
    """End the request's span with the response's status and headers, and send or follow the response's body."""
    exchange, mark = state
    clear_mark(mark)
    exchange.finish(peek(result, "status_code"), peek(result, "headers", "_list"), error)
    if peek(result, "_content") is not None:
        send_body(exchange.span, RESPONSE_BODY, [peek(result, "_content")])
    elif error is None:
        pending_bodies.put(result, _StreamedBody(exchange.span, RESPONSE_BODY))


@before(_modules("httpcore._sync.http11"), "HTTP11Connection._send_request_headers")
@before(_modules("httpcore._async.http11"), "AsyncHTTP11Connection._send_request_headers")
def _connected(self: object) -> None:
    """Send the addresses of the connection that the request goes over."""
    if type(exchange := marked()) is Exchange:
        exchange.connect(*stream_ends(peek(self, "_network_stream"), "httpcore", "client_addr", "server_addr"))


@before(_modules("httpx._content"), "IteratorByteStream.__iter__", "AsyncIteratorByteStream.__aiter__")
@before(_modules("httpx._multipart"), "MultipartStream.__iter__", "MultipartStream.__aiter__")
@before(_modules("httpx._models"), "Response.iter_bytes", "Response.aiter_bytes", "Response.iter_raw", "Response.aiter_raw")
def _streaming(self: object) -> None:
    """Tap the generator that yields a pending body's chunks, unless an outer one is tapped already."""
    body = pending_bodies.get(self)
    if type(body) is _StreamedBody and not body.is_tapped:
        body.is_tapped = native.tap_yields(body.report)


@before(_modules("httpx._content"), "IteratorByteStream.__init__", "AsyncIteratorByteStream.__init__")
@before(_modules("httpx._multipart"), "MultipartStream.__init__")
@before(_modules("httpx._models"), "Response.__init__")
def _made(self: object) -> None:
    """Forget the body of any earlier object that had this address."""
    pending_bodies.abandon(self)
