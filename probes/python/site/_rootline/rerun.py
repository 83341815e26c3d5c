"""Has a test runner run some tests alone. As a fork server, it forks for each change that it is asked to try.

This runs only in experiments, and needs nothing of the probe that records.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    # Runs tests by their keys, and calls its second argument with the key of each test that passes.
    Run = Callable[[list[str], Callable[[str], None]], None]

PLUGIN = "_rootline.rerun_pytest"
# What to run, in the format of a probe's settings.
plan: dict[str, list[str]] = {}


def pairs(data: bytes) -> dict[str, list[str]]:
    """Parse names and values that each end in a zero byte, and return the values of each name."""
    words = os.fsdecode(data).split("\0")
    found: dict[str, list[str]] = {}
    for name, value in zip(words[::2], words[1::2], strict=False):
        found.setdefault(name, []).append(value)
    return found


def selector(key: str) -> str:
    """Return the part of a test's key that selects the test in its runner."""
    return key.rpartition("\n")[0]


def _cases(suite: Any) -> Iterator[Any]:
    """Yield the test cases of a unittest suite, at any depth."""
    if hasattr(suite, "_testMethodName"):
        yield suite
    else:
        for part in suite:
            yield from _cases(part)


def _take_over_unittest() -> None:
    """Patch unittest's runner so that its next run has only the plan's tests, or serves forks."""
    import unittest

    original = unittest.TextTestRunner.run

    def run(self: unittest.TextTestRunner, whole: Any) -> unittest.TestResult:
        unittest.TextTestRunner.run = original  # type: ignore[method-assign]
        named = {f"{type(c).__module__}.{type(c).__name__}.{c._testMethodName}".removeprefix("__main__."): c for c in _cases(whole)}

        def suite(keys: list[str]) -> unittest.TestSuite:
            return unittest.TestSuite(named[selector(key)] for key in keys if selector(key) in named)

        def run_tests(keys: list[str], passed: Callable[[str], None]) -> None:
            key_of = {id(named.get(selector(key))): key for key in keys}

            class Result(unittest.TestResult):
                def addSuccess(self, test: unittest.TestCase) -> None:
                    passed(key_of[id(test)])

            suite(keys).run(Result())

        serve_forks_if_asked(run_tests)
        self.failfast = False
        return original(self, suite(plan["test"]))

    unittest.TextTestRunner.run = run  # type: ignore[method-assign,assignment]


def serve_forks_if_asked(run: Run) -> None:
    """If the plan asks for a fork server, serve its requests and then exit the process. Otherwise return."""
    if "fork_server" in plan:
        from . import fork_server

        fork_server.serve(run)
        os._exit(0)


def install(path: str) -> None:
    """Load the plan in a file, and hook pytest or unittest so that only the plan's tests run."""
    with open(path, "rb") as file:
        plan.update(pairs(file.read()))
    # Each change would be followed by a new start otherwise.
    sys.dont_write_bytecode = sys.dont_write_bytecode or "fork_server" in plan
    if plan["runner"] == ["pytest"]:
        os.environ["PYTEST_PLUGINS"] = f"{os.environ.get('PYTEST_PLUGINS', '')},{PLUGIN}".lstrip(",")
    else:
        _take_over_unittest()
