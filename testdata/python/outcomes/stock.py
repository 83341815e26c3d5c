_asked: dict[str, int] = {}


def half(n: int) -> int:
    if n > 4:
        return n
    return n // 2


def level(item: str, full_after: int) -> str:
    _asked[item] = _asked.get(item, 0) + 1
    if _asked[item] <= full_after:
        return "empty"
    return "full"
