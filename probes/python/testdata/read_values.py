"""Runs the value reader that reader.c exposes. Each line of input is a reading and an expression, and each line of output is JSON."""

import base64
import ctypes
import json
import sys
from typing import Any


class Plain:
    def __init__(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self, name, value)


class Hostile:
    """Ends the process if the reader runs any of its methods."""

    def __init__(self) -> None:
        self.field = 1

    def _exit(self, *_: object) -> Any:
        sys.exit("the reader ran code of the program")

    __repr__ = __str__ = __hash__ = __len__ = __iter__ = __getattr__ = _exit


def nested(size: int) -> object:
    return [nested(size - 1)] if size else 1


def linked(size: int) -> object:
    return Plain(next=linked(size - 1)) if size else 1


def fields(size: int) -> object:
    return Plain(**{f"f{i}": i for i in range(size)})


library = ctypes.PyDLL(sys.argv[1])
library.start.restype = ctypes.c_bool
if not library.start(ctypes.c_long(sys.version_info[1])):
    sys.exit("the reader does not know this version of Python")
for line in sys.stdin:
    reading, expression = line.split(" ", 1)
    address, fingerprint, partial = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_bool()
    size = library.read_value(ctypes.py_object(eval(expression)), int(reading), *map(ctypes.byref, (address, fingerprint, partial)))
    encoded = base64.b64encode(ctypes.string_at(address, size)).decode()
    print(json.dumps({"Bytes": encoded, "Fingerprint": fingerprint.value, "Partial": partial.value}))
