"""Would notice a recorder that runs its code, replaces its functions or keeps its objects."""

import builtins
import copy
import gc
import inspect
import logging
import os
import pickle
import sys
import threading
import weakref
from unittest import mock

sprung = []


def trap(name):
    def spring(self, *args):
        sprung.append(name)
        raise AssertionError(name)

    return spring


TRAPPED = [f"__{name}__" for name in ("repr", "str", "len", "iter", "bool", "eq", "getattr", "getitem", "format", "index", "dir")]
TRAPPED += ["keys", "items", "get"]


def trapped(base):
    members = {name: trap(name) for name in TRAPPED} | {"__class__": property(trap("__class__")), "lazy": property(trap("lazy"))}
    return type(f"Trapped{base.__name__}", (base,), members)


def take(value):
    return value


def throw(error):
    raise error


class Account:
    def pay(self):
        return 1


class Dies:
    def __del__(self):
        print("freed")


def drop(value):
    del value
    print("dropped")


def count(value):
    return sys.getrefcount(value)


def first_call_under_mocks():
    return "fine"


def deepest(n=0):
    try:
        return deepest(n + 1)
    except RecursionError:
        return n


def main():
    sys.addaudithook(lambda event, _: event == "builtins.id" and event not in sprung and sprung.append(event))
    logging.getLogger("quiet").addHandler(logging.NullHandler())
    for base in (object, dict, list, tuple, set, str, int, bytes, Exception):
        value = trapped(base)()
        take([value, {"inner": value}])
        take(value)
        logging.getLogger("quiet").warning("%s and %r", value, value)
    try:
        throw(trapped(Exception)(trapped(object)()))
    except Exception:
        pass
    (thread := threading.Thread(target=int)).start()
    thread.join()
    print("sprung", sprung)

    holder = {"method": Account().pay, "function": take}
    print(pickle.loads(pickle.dumps(holder))["method"](), copy.deepcopy(holder)["function"] is take, inspect.isfunction(take))
    drop(Dies())
    account = Account()
    alive = weakref.ref(account)
    print(count(account), take(account).pay())
    del account
    print(alive(), gc.collect() >= 0)

    with mock.patch.object(builtins, "open") as opened, mock.patch.object(os.path, "abspath") as path:
        with mock.patch.object(builtins, "max") as most:
            first_call_under_mocks()
    print(opened.call_count, path.call_count, most.call_count)
    print(deepest(), sys.gettrace(), sys.getprofile(), sys.path[1:], sorted(os.listdir("/proc/self/fd")))


main()
