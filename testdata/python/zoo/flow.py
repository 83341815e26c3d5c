"""Calls, exceptions, generators and changes, on one thread."""

import asyncio
import contextlib
import logging
import warnings


def leaf(n):
    return n


def sign(n):
    if n < 0:
        return "negative"
    return "positive"


def signature(a, /, b=2, *rest, key, **options):
    return lambda: (a, b, key)


class Cart:
    def __init__(self):
        self.items, self.total, self.coupon = [], 0, "spring"

    def add(self, price, log, untouched):
        self.items.append(price)
        self.total += price
        del self.coupon
        log["last"] = price


def rebinds(items):
    items = [*items, 1]
    return items


def raises():
    raise LookupError("missing")


def passes_on():
    try:
        raises()
    finally:
        leaf("finally")


def catches():
    try:
        passes_on()
    except LookupError:
        return "caught"


def wraps():
    try:
        raises()
    except LookupError as error:
        raise ValueError("wrapped") from error


def numbers(n):
    for i in range(n):
        yield leaf(i)
    return "done"


def delegates():
    yield from numbers(2)


def abandoned():
    yield 1
    yield 2


@contextlib.contextmanager
def managed():
    yield "resource"
    leaf("released")


async def ticks():
    for i in range(2):
        await asyncio.sleep(0)
        yield i


async def collects():
    return [tick async for tick in ticks()]


def speaks():
    logging.getLogger("shop").error("order %d of %s is %.1f%% late", 7, Cart(), 12.34, extra={"password": "hunter2-canary"})
    try:
        raises()
    except LookupError:
        logging.getLogger("shop").exception("gave up")
    logging.getLogger("shop").debug("never made")
    warnings.warn("too old", DeprecationWarning, stacklevel=1)


def main():
    sign(-1), sign(1)
    signature(1, 3, 4, key=5, other=6)()
    Cart().add(5, {}, [1])
    rebinds([0])
    catches()
    with contextlib.suppress(ValueError):
        wraps()
    list(numbers(10))
    sum(leaf(n) for n in delegates())
    next(abandoned())
    with managed():
        leaf("inside")
    asyncio.run(collects())
    speaks()


main()
