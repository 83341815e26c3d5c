import pytest
from stock import half, level


@pytest.mark.flaky
def test_slow() -> None:
    assert level("tea", 1) == "full"


@pytest.mark.flaky
def test_broken() -> None:
    assert half(6) == 3


@pytest.mark.parametrize("item", ["jam", "jam"], ids=["same", "same"])
def test_twice(item: str) -> None:
    assert level(item, 1) == "full"
