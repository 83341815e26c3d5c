"""Outgoing requests of httpx and aiohttp."""

from __future__ import annotations

from .hooks import after, before, clear_mark, marked, set_mark
from .native import items, peek, text
from .safe import Recent, comes_from
from .sending import Exchange, response_read
from .serving import address, header_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HTTPX_SENDS = ("Client._send_single_request", "AsyncClient._send_single_request")
# aiohttp hands an exchange from its request to its response.
_pending = Recent()


def _ends(stream: Any, package: str, near: str, far: str) -> tuple[str, str]:
    """Ask a library's stream for its addresses. It may be closed."""
    try:
        return (address(stream.get_extra_info(near)), address(stream.get_extra_info(far))) if comes_from(stream, package) else ("", "")
    except Exception:
        return "", ""


@before("httpx._client", *_HTTPX_SENDS)
def _httpx_began(request: object) -> tuple[Exchange, int]:
    scheme, _, host, port, path, query = [*items(peek(request, "url", "_uri_reference")), *[None] * 6][:6]
    origin = f"{text(scheme)}://{address((host, port))}"
    target = (text(path) or "/") + (f"?{text(query)}" if text(query) else "")
    exchange = Exchange(text(peek(request, "method")), origin, target, header_fields(peek(request, "headers", "_list")))
    exchange.write(peek(request, "_content"))
    # An application that a transport calls directly is beneath this span, and is a request of its own.
    return exchange, set_mark(exchange.span, exchange)


@after("httpx._client", *_HTTPX_SENDS)
def _httpx_ended(state: tuple[Exchange, int], result: object, error: object) -> None:
    clear_mark(state[1])
    state[0].finish(result, peek(result, "status_code"), error)


@before("httpcore._sync.http11", "HTTP11Connection._send_request_headers")
@before("httpcore._async.http11", "AsyncHTTP11Connection._send_request_headers")
def _httpx_connected(self: object) -> None:
    if type(exchange := marked()) is Exchange:
        exchange.connect(*_ends(peek(self, "_network_stream"), "httpcore", "client_addr", "server_addr"))


@after("httpx._models", "Response.read", "Response.aread")
@after("aiohttp.client_reqrep", "ClientResponse.read")
def _read(self: object, result: object) -> None:
    response_read(self, result)


@before("aiohttp.connector", "BaseConnector.connect")
def _aiohttp_began(req: object) -> None:
    url, headers = peek(req, "url"), peek(req, "headers")
    if comes_from(url, "yarl") and comes_from(headers, "multidict"):
        origin = f"{url.scheme}://{address((url.raw_host, url.explicit_port))}"
        exchange = Exchange(text(peek(req, "method")), origin, url.raw_path_qs, header_fields(list(headers.items())))
        exchange.write(peek(req, "_body", "_value") or peek(req, "body", "_value"))
        _pending.put(req, exchange)


@after("aiohttp.connector", "BaseConnector.connect")
def _aiohttp_connected(req: object, result: object, error: object) -> None:
    if error is not None:
        _aiohttp_answered(req, error)
    elif exchange := _pending.get(req):
        transport = peek(result, "_protocol", "transport")
        exchange.connect(*_ends(transport, "uvloop" if comes_from(transport, "uvloop") else "asyncio", "sockname", "peername"))


@after("aiohttp.client_reqrep", "ClientRequest.send", "ClientRequestBase._send")
def _aiohttp_sent(self: object, result: object, error: object) -> None:
    if error is not None:
        _aiohttp_answered(self, error)
    else:
        _pending.put(result, _pending.take(self))


@after("aiohttp.client_reqrep", "ClientResponse.start")
def _aiohttp_answered(self: object, error: object) -> None:
    if exchange := _pending.take(self):
        exchange.finish(self if error is None else None, peek(self, "status"), error)
