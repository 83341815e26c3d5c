"""What particular frameworks and servers add to an incoming request: bodies, sockets and test clients."""

from __future__ import annotations

from _socket import socket
from _weakref import ref

from . import native
from .asgi import asgi_began
from .hooks import after, around_any, before, clear_mark, marked, set_mark
from .native import items, of, peek, skips, text
from .payload import RESPONSE_BODY, framed_body, shown_headers
from .safe import comes_from, type_name
from .serving import FIRST_FINAL_STATUS, Connection, Request, current_request, ends
from .wsgi import WSGIRequest, stream_response, wsgi_began

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SWITCHING_PROTOCOLS = 101


@after("werkzeug.wrappers.request", "Request.get_data")
@after("django.http.request", "HttpRequest.body")
@after("starlette.requests", "Request.body")
def _body_read(result: object) -> None:
    """Take the request's whole body as a framework returns it."""
    if request := current_request():
        request.read_all(result)


@after("werkzeug.wrappers.response", "Response.get_wsgi_response")
def _werkzeug_answered(self: object, result: object) -> None:
    """Take the status, the headers and any ready body of a Werkzeug response.

    A test client takes no more of a body than the test asks for, so one that is all there is read here.
    """
    request, body = marked(), peek(self, "response")
    if type(request) is not WSGIRequest or result is None or request.has_responded:
        return
    native.adopt(body, request.span, request.mark)
    iterable, status, headers = items(result)
    request.status, request.response_headers = int(text(status)[:3]), items(headers)
    if type_name(iterable) == "ClosingIterator" and (of(body, list, tuple) or not request.may_have_body()):
        request.known_body = ref(iterable), items(body) if request.may_have_body() else []


def _cookie_line(morsel: Any) -> str:
    """Write a cookie as http.cookies does, but with no str() of the program's objects."""
    words = [f"{text(peek(morsel, '_key'))}={text(peek(morsel, '_coded_value'))}"]
    names = vars(type(morsel))["_reserved"] if comes_from(morsel, "http.cookies") and "_reserved" in vars(type(morsel)) else {}
    for key, value in sorted(dict.items(morsel)):
        if value is True:
            words.append(names.get(key, key))
        elif value is not False and value is not None and (written := native.scalar_text(value)):
            words.append(f"{names.get(key, key)}={written}")
    return "; ".join(words)


def _values(mapping: Any) -> list[Any]:
    return list(dict.values(mapping)) if of(mapping, dict) else []


@after("django.core.handlers.base", "BaseHandler.get_response", "BaseHandler.get_response_async")
def _django_answered(result: object) -> None:
    """Take a Django response's status, and put any generator of its body beneath the request."""
    status = peek(result, "status_code")
    if of(status, int) and (request := current_request()) and not request.has_responded:
        request.status = int.__int__(status)
        native.adopt(peek(result, "_iterator"), request.span, request.mark)


# Django's test clients call no start_response and no send.
before("django.test.client", "ClientHandler.__call__")(wsgi_began)
before("django.test.client", "AsyncClientHandler.__call__")(asgi_began)


@after("django.test.client", "ClientHandler.__call__", "AsyncClientHandler.__call__")
def _django_client_answered(state: Request | None, result: object, error: object) -> None:
    """Take the headers and the body of the response that Django's test client gets, and end the request."""
    if not state:
        return
    if error is None and state.status is not None:
        cookies = [("Set-Cookie", _cookie_line(morsel)) for morsel in _values(peek(result, "cookies")) if of(morsel, dict)]
        state.response_headers = _values(peek(result, "headers", "_store")) + cookies
        if peek(result, "_container") is None:
            stream_response(state, peek(result, "_iterator"), result)
            return
        state.answer(items(peek(result, "_container")))
    state.finish(error)


@before("socketserver", "BaseRequestHandler.__init__")
def _accepted(request: object) -> int:
    """Make a connection's addresses known to the hooks beneath its handler.

    wsgiref, and so Django's own server, leaves the client's port out of the environment.
    """
    return set_mark(None, Connection(*ends(request)))


@after("socketserver", "BaseRequestHandler.__init__")
def _closed(state: int) -> None:
    """Clear the connection's mark once its handler is done."""
    clear_mark(state)


class _PlainRequest(Request):
    """A request to a handler of http.server."""

    # The address of the handler's wfile, if the writes to that are hooked.
    writer = 0
    is_writing_head = False


def _handling(self: object) -> Request | None:
    """Begin an incoming request as a do_ method of an http.server handler starts. Return None for any other such method."""
    connection = marked()
    if not text(peek(self, "command")):
        return None
    # It was accepted before a collector attached.
    if connection is None and of(peek(self, "connection"), socket):
        connection = Connection(*ends(peek(self, "connection")))
    if type(connection) is not Connection:
        return None
    path, _, query = text(peek(self, "path")).partition("?")
    headers = None if skips() else shown_headers(peek(self, "headers", "_headers"))
    request = _PlainRequest(peek(self, "command"), path, query, headers, connection)
    if type_name(peek(self, "wfile")) == "_SocketWriter":
        request.writer = id(peek(self, "wfile"))
    if request.request_length:
        request.tap_input(peek(self, "rfile"))
    return request


def _handled(state: _PlainRequest | None, error: object) -> None:
    """End the response's body and the request, as the do_ method returns."""
    if state:
        if state.response_body:
            state.response_body.end(whole=error is None and bool(state.writer))
        state.finish(error)


@before("http.server", "BaseHTTPRequestHandler.flush_headers")
def _head_sent(self: object) -> None:
    """Take the response's status and headers from the handler's buffer, as they are sent."""
    request, lines = marked(), [text(line, "latin-1").rstrip("\r\n") for line in items(peek(self, "_headers_buffer"))]
    if type(request) is not _PlainRequest or request.has_responded or not lines:
        return
    request.is_writing_head = True
    code = lines[0].partition(" ")[2][:3]
    if lines[0].startswith("HTTP/") and code.isdecimal() and (int(code) >= FIRST_FINAL_STATUS or int(code) == _SWITCHING_PROTOCOLS):
        request.status, request.response_headers = int(code), [line.partition(": ") for line in lines[1:] if line]
        request.respond()
        if request.has_payload and request.may_have_body():
            request.response_body = framed_body(request.span, RESPONSE_BODY, request.response_headers)


@before("socketserver", "_SocketWriter.write")
def _written(self: object, b: object) -> None:
    """Add what the handler writes to its socket to the response's body, unless that is the head."""
    request = marked()
    if type(request) is _PlainRequest and request.writer == id(self):
        if request.response_body and not request.is_writing_head:
            request.response_body.add(b)
        request.is_writing_head = False


around_any("do_", "self", _handling, _handled)
