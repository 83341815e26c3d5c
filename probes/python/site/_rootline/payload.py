"""Sends the whole of an effect's parts, where the values that are shown may lack something."""

from __future__ import annotations

from . import native
from .limits import MAX_PART
from .native import items, text
from .safe import as_bytes

STATEMENT, ARGUMENTS, REQUEST_HEADERS, REQUEST_BODY, RESPONSE_HEADERS, RESPONSE_BODY = range(6)
CONTINUES, ENDS_VALUE, ENDS_ROW, ENDS_PART, UNREADABLE = range(5)
# The most characters of an effect's name. The probe cuts a longer one.
LONGEST_NAME = 8191
_MOST_PENDING = 4096


def shown_name(name: str) -> str:
    """Return the name of an effect, with a mark if it is cut."""
    return name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…"


def send_unreadable(span: native.Span | None, part: int) -> None:
    """Tell the collector that the probe cannot give the whole of a part."""
    native.pieces(span, part, (), False, UNREADABLE, MAX_PART)


def send_whole(span: native.Span | None, part: int, values: object, named: bool = False) -> None:
    """Send a part that is all at hand. Named values are pairs, as headers are."""
    if native.pieces(span, part, values, named, ENDS_PART, MAX_PART) is None:
        send_unreadable(span, part)


def header(pairs: object, name: str) -> str:
    """Return the value of the last header with a name, which is given in lower case."""
    found = ""
    for pair in map(items, items(pairs)):
        if pair and text(pair[0], "latin-1").lower() == name:
            found = text(pair[-1], "latin-1")
    return found


def as_length(declared: str) -> int | None:
    """Return the number in a Content-Length."""
    declared = declared.strip()
    return int(declared) if declared.isdecimal() and len(declared) < 20 else None


def shown_headers(pairs: object) -> dict[str, str]:
    """Return the first and last items of each pair as a name and a value. Lines with one name are joined, as HTTP allows."""
    shown: dict[str, str] = {}
    for pair in map(items, items(pairs)):
        if pair:
            name, value = text(pair[0], "latin-1").title(), text(pair[-1], "latin-1")
            shown[name] = f"{shown[name]}, {value}" if name in shown else value
    return shown


class Part:
    """One part of an effect's payload, such as its arguments or a body, that is sent in pieces up to a limit on its size."""

    is_over = False
    _room = MAX_PART

    def __init__(self, span: native.Span | None, part: int) -> None:
        self.span, self.part = span, part

    def send(self, values: object, named: bool, end: int) -> bool:
        """Send some values. If one of them holds others, send nothing and return False."""
        if not self.is_over:
            room = native.pieces(self.span, self.part, values, named, end, self._room)
            if room is None:
                return False
            self._room, self.is_over = room, room < 0 or end >= ENDS_PART
        return True


class Body(Part):
    """The body of a request or of a response. Its start is held back until it is known whether that is all of it."""

    size = 0
    _start: bytes | None = b""
    _is_announced = False

    def __init__(self, span: native.Span | None, part: int, length: int | None = None) -> None:
        self.span, self.part, self._length = span, part, length

    def announce(self) -> None:
        """Begin the part now, so that it counts as incomplete if the probe never sees its end."""
        self._is_announced = self._is_announced or self.send((), False, CONTINUES)

    def add(self, chunk: object) -> None:
        """Take the next bytes. Anything else makes the body unreadable."""
        if self.is_over:
            return
        data = chunk if type(chunk) is bytes else as_bytes(chunk)
        if data is None:
            self.end(whole=False)
            return
        self.size += len(data)
        if self._start is None:
            self.send((data,), False, CONTINUES)
        elif native.shows_whole(start := self._start + data):
            self._start = start
        else:
            self._show(start, -1 if self._length is None else max(self._length, self.size))
            self.send((start,), False, CONTINUES)
        if self.size == self._length:
            self.end()

    def end(self, whole: bool = True) -> None:
        """Show and send what was held back, and end the body. It is unreadable if it is cut short or lacks its declared length."""
        if self.is_over:
            return
        whole = self.size == self._length or (whole and self._length is None)
        start = self._start
        if start is not None:
            self._show(start, len(start) if whole else -1)
        if start is None or self._is_announced or not whole:
            self.send((start,) if start is not None and whole else (), False, ENDS_PART if whole else UNREADABLE)
        self.is_over = True

    def _show(self, start: bytes, size: int) -> None:
        """Send the body's start as the value that reports show, and stop holding it back."""
        self._start = None
        if start:
            native.show_body(self.span, self.part, start, size)


def send_body(span: native.Span | None, part: int, chunks: list[object]) -> None:
    """Show a body that is all at hand, and send it whole if it is long."""
    if len(chunks) == 1 and type(data := chunks[0]) is bytes:
        if data:
            native.show_body(span, part, data, len(data))
        if not native.shows_whole(data):
            send_whole(span, part, chunks)
        return
    pieces = [as_bytes(chunk) for chunk in chunks]
    body = Body(span, part, None if None in pieces else sum(len(piece or b"") for piece in pieces))
    for piece in pieces:
        body.add(piece)
    body.end()


class ChunkedBody(Body):
    """A body that arrives with the framing of Transfer-Encoding: chunked, which is no part of it."""

    _line = b""
    # What is left of a chunk, with the two bytes of the line's end after it.
    _left = 0

    def add(self, chunk: object) -> None:
        data = as_bytes(chunk)
        if data is None:
            self.end(whole=False)
        while data and not self.is_over:
            if self._left:
                super().add(data[: max(self._left - 2, 0)])
                data, self._left = data[self._left :], max(self._left - len(data), 0)
                continue
            line, newline, data = (self._line + data).partition(b"\n")
            self._line = b"" if newline else line
            if newline:
                self._begin_chunk(line.partition(b";")[0].strip())

    def _begin_chunk(self, digits: bytes) -> None:
        """Take a chunk's size in hexadecimal. Zero ends the body, and a malformed size makes it unreadable."""
        if not digits or digits.strip(b"0123456789abcdefABCDEF"):
            super().end(whole=False)
        elif int(digits, 16):
            self._left = int(digits, 16) + 2
        else:
            super().end()

    def end(self, whole: bool = True) -> None:
        """End the body as unreadable, since only its last chunk can make it whole."""
        super().end(whole=False)


def framed_body(span: native.Span | None, part: int, headers: object) -> Body:
    """Return a body that will be given as it goes over the connection."""
    if "chunked" in header(headers, "transfer-encoding").lower():
        return ChunkedBody(span, part)
    return Body(span, part, as_length(header(headers, "content-length")))


class PendingBodies:
    """Bodies that the program may yet read or send, by the address and the type of the object that they come from."""

    def __init__(self) -> None:
        self._bodies: dict[tuple[int, int], Body] = {}

    def put(self, source: object, body: Body) -> None:
        self.abandon(source)
        self._bodies[id(source), id(type(source))] = body
        if len(self._bodies) > _MOST_PENDING:
            self.abandon_oldest(_MOST_PENDING // 4)

    def get(self, source: object) -> Body | None:
        return self._bodies.get((id(source), id(type(source))))

    def take(self, source: object) -> Body | None:
        return self._bodies.pop((id(source), id(type(source))), None)

    def abandon(self, source: object) -> None:
        """Drop a body, which is unreadable unless it has ended."""
        if body := self.take(source):
            body.end(whole=False)

    def abandon_oldest(self, count: int | None = None) -> None:
        for key in list(self._bodies)[:count]:
            if body := self._bodies.pop(key, None):
                body.end(whole=False)


pending_bodies = PendingBodies()
