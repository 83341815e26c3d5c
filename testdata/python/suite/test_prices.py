import threading
from concurrent.futures import ThreadPoolExecutor

import prices
import pytest

POOL = ThreadPoolExecutor(1)


@pytest.fixture
def cents():
    yield prices.parse("100").cents
    prices.parse("0")


@pytest.mark.parametrize("quantity", [1, 2])
def test_total(cents, quantity):
    assert prices.total(cents, quantity) == prices.Price(cents * quantity)


def test_bulk(cents):
    assert prices.total(cents, 20) == prices.Price(1600)


def test_crash():
    prices.parse("ten")


@pytest.fixture
def broken():
    raise RuntimeError("no database")


def test_setup(broken):
    pytest.fail("never runs")


def test_skipped():
    pytest.skip("not today")


@pytest.mark.xfail
def test_expected():
    prices.parse("")


class TestPool:
    @pytest.mark.parametrize("text", ["7", "8"])
    def test_shared(self, text):
        assert POOL.submit(prices.parse, text).result().cents == int(text)
        assert threading.active_count() > 1
