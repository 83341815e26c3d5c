"""Incoming requests at any ASGI application, which is known by its parameters' names."""

from __future__ import annotations

from . import native
from .hooks import after, after_code, around_any, before_code, marked
from .native import entry, of, peek, text
from .payload import shown_headers
from .safe import type_name
from .serving import FIRST_FINAL_STATUS, Connection, Request, address, current_request
from .taps import snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


class _ASGIRequest(Request):
    # A message passes through each middleware. These are the addresses of the code of the server's own two functions.
    send_code = receive_code = 0


def _code_of(function: object) -> CodeType | None:
    """Return the code of a function, or of the function that a partial wraps."""
    return native.code_behind(peek(function, "func") if type_name(function) == "partial" else function)


def asgi_began(scope: object, receive: object, send: object) -> Request | None:
    """Begin an incoming request, and hook the server's send and receive. Return None if it is not HTTP, or has begun already."""
    if text(entry(scope, "type")) != "http" or current_request():
        return None
    connection = Connection(address(entry(scope, "server")), address(entry(scope, "client")))
    headers = None if native.skips() else shown_headers(entry(scope, "headers"))
    request = _ASGIRequest(entry(scope, "method"), text(entry(scope, "path")), entry(scope, "query_string"), headers, connection)
    sending, receiving = _code_of(send), _code_of(receive)
    before_code(sending, _message_sent)
    after_code(receiving, _message_received)
    request.send_code, request.receive_code = id(sending), id(receiving)
    return request


def _ended(state: Request | None, error: object) -> None:
    """End the request's span as the application returns."""
    if state:
        # The body has not had its last message, or is a file that the server sends.
        if state.has_responded:
            state.open_body().end(whole=False)
        state.finish(error)


def _is_true(flag: Any) -> bool:
    """Report whether a flag is a true bool or int, without calling the program's __bool__."""
    return of(flag, int) and int.__bool__(flag)


def _message_sent(last: object) -> None:
    """Take the response's status, headers or next chunk from a message that the application sends."""
    kind, request = text(entry(last, "type")), marked()
    if type(request) is not _ASGIRequest:
        return
    status, is_at_server = entry(last, "status"), request.send_code == native.hooked_code()
    if kind == "http.response.start" and of(status, int) and int.__int__(status) >= FIRST_FINAL_STATUS and not request.has_responded:
        request.status = int.__int__(status)
        if is_at_server:
            request.response_headers = [] if entry(last, "headers") is None else snapshot(entry(last, "headers"))
            request.respond()
    elif kind == "http.response.body" and is_at_server and request.has_payload:
        body = request.open_body()
        if entry(last, "body") is not None:
            body.add(entry(last, "body"))
        if not _is_true(entry(last, "more_body")):
            body.end()


# A server's function that has run before a collector attached can only be hooked by its name.
@after("uvicorn.protocols.http.h11_impl uvicorn.protocols.http.httptools_impl", "RequestResponseCycle.receive")
def _message_received(result: object) -> None:
    """Take the next chunk of the request's body from a message that the server's receive has returned."""
    request = marked()
    if type(request) is _ASGIRequest and request.receive_code == native.hooked_code() and text(entry(result, "type")) == "http.request":
        body = entry(result, "body")
        request.read(request, b"" if body is None else body, is_last=not _is_true(entry(result, "more_body")))


around_any("", "scope receive send", asgi_began, _ended)
around_any("send", "message", _message_sent)
around_any("app_send", "message", _message_sent)
