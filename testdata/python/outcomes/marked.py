"""Each test's name begins with its outcome."""

from typing import Any

import pytest
from stock import half


def test_failed_in_subtests(subtests: Any) -> None:
    for n in 6, 4:
        with subtests.test(n=n):
            assert half(n) * 2 == n


def test_passed_with_a_skipped_subtest(subtests: Any) -> None:
    with subtests.test():
        pytest.skip("later")


@pytest.mark.xfail
def test_passed_with_an_expected_subtest(subtests: Any) -> None:
    with subtests.test():
        assert half(6) == 3


@pytest.mark.xfail
def test_skipped_by_xfail() -> None:
    assert half(6) == 3


@pytest.mark.xfail(strict=True)
def test_failed_by_strict_xfail() -> None:
    assert half(4) == 2


@pytest.mark.xfail(raises=KeyError)
def test_failed_otherwise_than_expected() -> None:
    assert half(6) == 3
