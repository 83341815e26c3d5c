"""Incoming requests at any WSGI application, which is known by its parameters' names."""

from __future__ import annotations

from _weakref import ref

from . import native
from .hooks import after, around_any, before, marked
from .native import entry, items, of, peek, text
from .payload import as_length
from .serving import NO_CONNECTION, Connection, Request, address, current_request
from .taps import ItemTap, snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The header that each key of an environment stands for, or "". A client chooses the keys, so not all are kept.
_headers: dict[str, str] = {}
_MOST_HEADERS = 512
_BUILT_IN: Any = type(len)


class WSGIRequest(Request):
    """An incoming request at a WSGI application, with what is known of how its response's body will come."""

    # An iterable that a framework has made, and the chunks that it will give.
    known_body: tuple[ref[Any], list[object]] | None = None
    is_generator = False
    # The list in which a test client gathers what the application gives to write().
    written: list[object] | None = None

    def take_written(self) -> None:
        """Add to the response's body what the application has written, and let go of the list."""
        written, self.written = self.written, None
        for chunk in items(written) if written else ():
            self.open_body().add(chunk)


class ResponseStream(ItemTap):
    """Follows a response's body as the server takes it, which is after the application has returned."""

    # An application may start its response only as the first chunk is asked for. The span waits for that.
    finishes_request = False

    def __init__(self, request: Request) -> None:
        self._request = request

    def follow(self, iterable: object, owner: object = None) -> bool:
        native.adopt(iterable, self._request.span, self._request.mark)
        return super().follow(iterable, owner)

    def take(self, item: object) -> bool:
        body = self._request.open_body()
        body.announce()
        body.add(item)
        self._finish(None)
        return not body.is_over

    def end(self, whole: bool, error: object = None) -> None:
        if self._request.has_responded or error is None:
            self._request.open_body().end(whole)
        self._finish(error)

    def _finish(self, error: object) -> None:
        """End the request's span, if that was waiting for the first chunk."""
        if self.finishes_request:
            self.finishes_request = False
            self._request.finish(error)


def stream_response(request: Request, iterable: object, owner: object) -> None:
    """Follow a body that is not yet there, and finish the request."""
    stream, is_late = ResponseStream(request), request.status is None
    stream.finishes_request = is_late
    if not is_late:
        request.open_body().announce()
    if not stream.follow(iterable, owner):
        stream.end(whole=False)
    if not is_late:
        request.finish(None)


def _header_name(key: str) -> str:
    """Return the header that a key of the environment stands for, or "", and cache the answer."""
    name = key.removeprefix("HTTP_").replace("_", "-").title() if key.startswith("HTTP_") or key == "CONTENT_TYPE" else ""
    if len(_headers) < _MOST_HEADERS:
        _headers[key] = name
    return name


def wsgi_began(environ: Any) -> WSGIRequest | None:
    """Begin an incoming request from its environment. Return None if that is no request's, or the request has begun already."""
    found = marked()
    if of(found, Request) or not text(entry(environ, "REQUEST_METHOD")):
        return None
    # WSGI passes the path's bytes as Latin-1.
    path = text((text(entry(environ, "SCRIPT_NAME")) + text(entry(environ, "PATH_INFO"))).encode("latin-1", "replace"))
    if native.skips():
        return WSGIRequest(entry(environ, "REQUEST_METHOD"), path, None, None, NO_CONNECTION)
    if type(found) is not Connection:
        found = NO_CONNECTION
        # A test client makes up addresses, but no port of its own.
        if port := entry(environ, "REMOTE_PORT"):
            server = address((entry(environ, "SERVER_NAME"), entry(environ, "SERVER_PORT")))
            found = Connection(server, address((entry(environ, "REMOTE_ADDR"), port)))
    headers = {}
    for name in dict.keys(environ):
        if type(name) is str and (header := _headers[name] if name in _headers else _header_name(name)):
            headers[header] = text(entry(environ, name))
    request = WSGIRequest(entry(environ, "REQUEST_METHOD"), path, entry(environ, "QUERY_STRING"), headers, found)
    if length := text(entry(environ, "CONTENT_LENGTH")):
        request.request_length = as_length(length)
    if request.request_length:
        request.tap_input(entry(environ, "wsgi.input"))
    return request


def _began(environ: object, env: object) -> WSGIRequest | None:
    """Begin a request as an application starts, and follow its body if the application is a generator."""
    request = wsgi_began(env if environ is None else environ)
    if request:
        request.is_generator = native.tap_yields(ResponseStream(request).report)
    return request


def _ended(state: WSGIRequest | None, result: object, error: object) -> None:
    """Send or follow the body that an application has returned, and end the request if the application began it."""
    if state is None:
        if request := current_request():
            native.adopt(result, request.span, request.mark)
        return
    known, state.known_body = state.known_body, None
    state.take_written()
    if error is not None or state.is_generator:
        if state.response_body:
            state.response_body.end(whole=False)
        state.finish(error)
        return
    chunks = known[1] if known and known[0]() is result else snapshot(result)
    # A response of Django's is its own iterable.
    if chunks is None and type(peek(result, "_container")) is list:
        chunks = items(peek(result, "_container"))
    if chunks is None:
        stream_response(state, result, result)
    else:
        state.answer(chunks)
        state.finish(None)


def _response_started(status: object, headers: object, response_headers: object) -> None:
    """Take the status and the headers that are given to start_response.

    Each middleware's start_response calls the next, so the server's is the last and decides the status.
    """
    code = text(status)[:3]
    if code.isdecimal() and (request := current_request()) and not request.has_responded:
        request.status, request.response_headers = int(code), snapshot(response_headers if headers is None else headers)


def _writer_returned(result: Any) -> None:
    """Remember the list behind a test client's write().

    A test client's write() is the append method of a list, which cannot be hooked. The list is read when the application returns.
    """
    request = current_request()
    if type(result) is _BUILT_IN and result.__name__ == "append" and type(result.__self__) is list and type(request) is WSGIRequest:
        request.written = result.__self__


@before("wsgiref.handlers", "BaseHandler.write")
@before("gunicorn.http.wsgi", "Response.write")
@before("werkzeug.serving", "WSGIRequestHandler.run_wsgi.<locals>.write")
def _written(last: object) -> None:
    """Add a chunk to the response's body from write(), the function that start_response returns.

    While the application runs, only it calls that.
    """
    if request := current_request():
        request.open_body().add(last)


@after("gunicorn.http.body", "Body.read", "Body.readline")
@after("django.core.handlers.wsgi", "LimitedStream.read", "LimitedStream.readline")
def _input_read(self: object, size: object, result: object) -> None:
    """Add what the application has read from the server's input stream to the request's body."""
    if (request := current_request()) and not (type(size) is int and size == 0):
        request.read(self, result, is_last=type(result) is bytes and not result)


around_any("", "environ start_response", _began, _ended)
around_any("", "env start_response", _began, _ended)
for _parameters in ("status headers exc_info", "status response_headers exc_info", "status headers", "status response_headers"):
    around_any("start_response", _parameters, _response_started, _writer_returned)
