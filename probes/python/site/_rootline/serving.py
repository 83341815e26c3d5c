"""What all incoming requests share, whatever the server."""

from __future__ import annotations

import _socket

from . import native
from .hooks import clear_mark, marked, set_mark
from .native import items, of, text
from .payload import (
    LONGEST_NAME,
    REQUEST_BODY,
    REQUEST_HEADERS,
    RESPONSE_BODY,
    RESPONSE_HEADERS,
    Body,
    as_length,
    header,
    send_body,
    send_unreadable,
    send_whole,
    shown_name,
)
from .taps import follow_reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FIRST_FINAL_STATUS = 200
_WITHOUT_BODY = (204, 304)


def address(end: object) -> str:
    """Return a socket's address as the collector has it."""
    host, port = [*items(end, 2), None, None][:2]
    if type(port) is int or text(port):
        return f"[{text(host)}]:{port}" if ":" in text(host) else f"{text(host)}:{port}"
    return text(host) or text(end)


def ends(sock: Any) -> tuple[str, str]:
    """Return the near and the far end of a socket."""
    # gevent wraps one.
    sock = sock if of(sock, _socket.socket) else native.peek(sock, "_sock")
    try:
        return address(_socket.socket.getsockname(sock)), address(_socket.socket.getpeername(sock))
    except (OSError, TypeError):
        return "", ""


def complete_request(span: native.Span | None, name: str, shown: dict[str, Any], target: str, always: bool = False) -> None:
    """Send a request's headers whole, if what is shown of them or of its target is cut. The target is then a header, as in HTTP/2."""
    if always or len(name) > LONGEST_NAME or not native.shows_whole(shown):
        is_cut = len(name) > LONGEST_NAME or not native.shows_whole([shown.get("query")])
        send_whole(span, REQUEST_HEADERS, [(":path", target)] * is_cut + list(shown.get("headers", {}).items()), named=True)


class Connection:
    """The socket that a server is answering on."""

    def __init__(self, server: str, client: str) -> None:
        self.server, self.client = server, client


NO_CONNECTION = Connection("", "")


class Request:
    """An incoming HTTP request while its application runs.

    Making one begins its span, which the applications within that one share. With None for headers the request is left out.
    """

    # These are what the application has last asked for. They count once the response has begun.
    status: int | None = None
    response_headers: list[object] | None = None
    has_responded = False
    response_body: Body | None = None

    request_length: int | None = None
    _request_body: Body | None = None
    # The address of the first stream to give any of the request's body. Others may be built on that one.
    _reader = 0
    _tapped_input: object = None

    def __init__(self, method: object, path: str, query: object, headers: dict[str, str] | None, connection: Connection) -> None:
        self._method = text(method)
        name = f"{self._method} {path or '/'}"
        if headers is None:
            self.span = native.begin("skip", name)
        else:
            given: dict[str, object] = {"headers": headers} if headers else {}
            if query := text(query):
                given["query"] = query
            self.span = native.begin("serve", shown_name(name), given, connection.client, connection.server)
            complete_request(self.span, name, given, f"{path}?{query}")
            if "Content-Length" in headers:
                self.request_length = as_length(headers["Content-Length"])
        self.has_payload = headers is not None and self.span is not None
        self.mark = set_mark(self.span, self)

    def tap_input(self, stream: object) -> bool:
        """Follow what the application reads from a file of a built-in type."""
        self._tapped_input = follow_reads(stream, lambda data: self.read(self, data, is_last=data == b""))
        return self._tapped_input is not None

    def read(self, reader: object, data: object, is_last: bool) -> None:
        """Take the next of the request's body, as the application reads it."""
        if self._request_body is None and self.has_payload:
            self._request_body, self._reader = Body(self.span, REQUEST_BODY, self.request_length), id(reader)
        if self._request_body and self._reader == id(reader):
            self._request_body.add(data)
            if is_last:
                self._request_body.end()

    def read_all(self, data: object) -> None:
        """Take the whole body from a framework, in case the server's stream has no hooks or has not said where it ends."""
        if type(data) is bytes and self._request_body is None:
            self.read(None, data, is_last=True)
        elif type(data) is bytes and self._request_body and self._request_body.size == len(data):
            self._request_body.end()

    def may_have_body(self) -> bool:
        return self._method != "HEAD" and self.status not in _WITHOUT_BODY

    def respond(self) -> None:
        """Send the response's headers, as its body begins."""
        if not self.has_responded:
            self.has_responded = True
            if self.has_payload:
                send_whole(self.span, RESPONSE_HEADERS, self.response_headers, named=True)

    def open_body(self) -> Body:
        """Return the body of a response that comes in pieces."""
        if self.response_body is None:
            self.respond()
            length = as_length(header(self.response_headers, "content-length")) if self.may_have_body() else None
            self.response_body = Body(self.span if self.has_payload else None, RESPONSE_BODY, length)
        return self.response_body

    def answer(self, chunks: list[object]) -> None:
        """Take all of the response's body, or all that is left of it."""
        if self.response_body is None and chunks:
            self.respond()
            if self.has_payload:
                send_body(self.span, RESPONSE_BODY, chunks)
            return
        body = self.open_body()
        for chunk in chunks:
            body.add(chunk)
        body.end()

    def finish(self, error: object) -> None:
        """End the span. A status that the application asked for and then failed to send does not count."""
        clear_mark(self.mark)
        if self._tapped_input is not None:
            native.tap_methods(self._tapped_input, None)
            self._tapped_input = None
        if self._request_body:
            self._request_body.end(whole=False)
        if self.has_payload and not self.has_responded and error is None:
            send_unreadable(self.span, RESPONSE_HEADERS)
            send_unreadable(self.span, RESPONSE_BODY)
        if self.span:
            native.send("finish", self.span, self.status if self.has_responded or error is None else None, error, None)


def current_request() -> Request | None:
    """Return the incoming request that the hooked call runs for, or None."""
    found = marked()
    return found if of(found, Request) else None
