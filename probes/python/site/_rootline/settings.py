"""What the run asks of the probe. The file holds names and values, each ended by a zero byte."""

import os

FOLDER = os.path.dirname(os.path.dirname(__file__))

with open(os.path.join(FOLDER, "settings"), "rb") as _file:
    _words = os.fsdecode(_file.read()).split("\0")


def setting(name: str) -> list[str]:
    """Return all the values of a name."""
    return [value for key, value in zip(_words[::2], _words[1::2], strict=False) if key == name]
