"""Passes one value of each kind to see, with a label."""

import collections
import dataclasses
import datetime as dt
import decimal
import enum
import pathlib
import types
import uuid
import zoneinfo


def see(label, value):
    return None


@dataclasses.dataclass
class Order:
    id: int
    lines: list
    customer: object = None


@dataclasses.dataclass(slots=True)
class Point:
    x: int
    y: int


class Point3(Point):
    __slots__ = ("__dict__", "unset", "z")


class Colour(enum.Enum):
    RED = "r"


class Level(enum.IntEnum):
    HIGH = 3


class Kind(str, enum.Enum):
    BOOK = "book"


class Tags(list):
    pass


class Wide:
    def __init__(self):
        for i in range(60):
            setattr(self, f"f{i}", i)


def main():
    utc, east = dt.timezone.utc, dt.timezone(-dt.timedelta(hours=5, minutes=30))
    see("scalars", [None, True, False, 0, -7, 2**62, -(10**30), 1.0])
    see("floats", [-2.5e-9, 1e22, float("inf"), float("nan"), 0.1])
    see("texts", ["", "é", "Ω", "😀", "a\n\x1b", b"raw", bytearray(b"\x00\xff")])
    see("long", "x" * 300)
    see("decimals", [decimal.Decimal(text) for text in ("19.90", "-0.005", "1E+3", "0", "NaN", "-Infinity", "1234567890123456789012.5")])
    see("moments", [dt.date(2024, 2, 29), dt.time(1, 2, 3), dt.datetime(2024, 1, 2, 3, 4, 5, 60, utc), dt.datetime(999, 1, 2, tzinfo=east)])
    see("zoned", dt.datetime(2024, 1, 2, tzinfo=zoneinfo.ZoneInfo("UTC")))
    see("durations", [dt.timedelta(0), dt.timedelta(days=2), dt.timedelta(hours=1, seconds=1.5), -dt.timedelta(seconds=0.25)])
    see("uuid", uuid.UUID("12345678-9abc-def0-1234-56789abcdef0"))
    see("enums", [Colour.RED, Level.HIGH, Kind.BOOK])
    see("sets", [{3}, frozenset(), set(range(20))])
    ordered = collections.OrderedDict(k=1, l=2)
    ordered.move_to_end("k")
    see("mappings", [{"a": 1, 2: (3, 4)}, ordered, collections.defaultdict(list)])
    ring = collections.deque(range(200))
    for _ in range(62):
        ring.popleft()
    see("sequences", [ring, Tags([1]), collections.namedtuple("Pair", "left right")(1, 2), pathlib.PurePosixPath("a")])
    see("dataclass", Order(1, [{"sku": ["a", {"deep": 1}]}, Point(1, 2)], Point(3, 4)))
    see("objects in a list", [Point(1, 2), types.SimpleNamespace(a=1)])
    slotted = Point3(1, 2)
    slotted.z, slotted.extra = 3, 4
    see("slots", slotted)
    grown = Order(2, [])
    vars(grown)["note"] = "late"
    del grown.lines
    see("own dict", grown)
    see("wide", Wide())
    loop = []
    loop.append(loop)
    see("loop", loop)
    see("names", [Order, see, "".join, Wide().__init__, len, object(), 1j, (n for n in "")])
    see("errors", [ValueError("bad", 2), KeyError("k"), OSError(2, "gone", "/f"), RuntimeError()])
    for n in range(2):
        see(f"class {n}", type("Made", (), {"__init__": lambda self, n=n: setattr(self, f"field{n}", 1)})())


main()
