"""The part of Rootline's probe that is written in Python: the scope, and the hooks on libraries.

This code runs in the middle of the program, which must not notice:

- It calls nothing of the program's. So it reads attributes with peek and tests types with of, since
  getattr and isinstance can reach a property.
- It imports nothing once the program runs, and uses only what it bound at the start. A test may have
  replaced open or os.path by then.
- It keeps no object of the program's, only the object's id.
"""

import builtins
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import ExtensionFileLoader, SourceFileLoader

# Each comes after those that it imports.
_MODULES = (
    "limits settings safe hooks scope force functions monitor process testing taps payload unhooked listen children pytests unittests "
    "launch threads logs binds sql sqlite postgres psycopg2 psycopg3 asyncpg mysql serving wsgi asgi servers sending httpx aiohttp redis"
)


def start(folder: str) -> None:
    """Record this process from here on, or have it stand by."""
    name = f"{__name__}.native"
    loader = ExtensionFileLoader(name, f"{folder}/{__name__}/native.so")
    sys.modules[name] = loader.create_module(ModuleSpec(name, loader, origin=loader.path))
    if not sys.modules[name].choose_layout(sys.version_info[1]):
        return
    own_builtins = dict(vars(builtins), id=sys.modules[name].address)
    for part in _MODULES.split():
        name = f"{__name__}.{part}"
        module = sys.modules[name] = type(sys)(name)
        vars(module).update(__builtins__=own_builtins, __package__=__name__, __file__=f"{folder}/{__name__}/{part}.py")
        SourceFileLoader(name, str(module.__file__)).exec_module(module)
    sys.modules[f"{__name__}.listen"].listen()
