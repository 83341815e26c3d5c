"""Tests as scenarios: what the hooks on pytest and on unittest share."""

from __future__ import annotations

from . import native
from .hooks import before
from .native import items, of
from .safe import type_name


class Test:
    """One run of one test. Its outcome is unknown until a hook sees what the runner makes of it."""

    def __init__(self, subject: object) -> None:
        self.subject = id(subject)
        self.top: native.Span | None = None
        self.outcome = "unknown"
        self.has_failure = False
        # True if a hook failed while the test ran, and so may have missed a failure.
        self.is_in_doubt = False


# A test that runs tests of its own keeps them to itself.
_running: Test | None = None


def begin(test: Test, name: str, suite: str, runner: str, selector: str) -> None:
    """Put all beneath the hooked frame into a new scenario."""
    global _running
    test.top = native.begin("test", name, suite, runner, selector)
    native.set_test(test.top)
    native.enter(test.top, 0)
    _running = test


def end(test: Test, outcome: str) -> None:
    """End the running test with an outcome."""
    global _running
    _running = None
    native.set_test(None)
    set_outcome(test, outcome)


def set_outcome(test: Test, outcome: str) -> None:
    """Give a test its outcome, or correct that after its end."""
    test.outcome = "unknown" if test.is_in_doubt and outcome == "passed" else outcome
    if test.top:
        native.send("verdict", test.top, test.outcome)


def mark_outcome_unknown() -> None:
    """Keep the running test from counting as passed."""
    if _running:
        _running.is_in_doubt = True


def running() -> Test | None:
    return _running


def is_running() -> bool:
    return _running is not None


def fail(test: Test | None, raised: object, message: str = "") -> None:
    """Fail a test, or the process, given an exception or what sys.exc_info() had. A test's verdict may still excuse it."""
    error = raised if of(raised, BaseException) else (items(raised)[1:2] or [None])[0]
    is_check = of(error, AssertionError) or type_name(error) == "Failed"
    if test:
        test.has_failure = True
    native.send("fail", test and test.top, message, error, id(error), is_check)


@before("_pytest._io.saferepr", "saferepr", "saferepr_unlimited", "safeformat")
@before("_pytest.reports", "TestReport.from_item_and_call")
@before("unittest.util", "safe_repr")
@before("unittest.result", "TestResult._exc_info_to_string", "TestResult.addSubTest")
def _formatting() -> None:
    """Hide the calls of __repr__ that a runner makes to describe a failure, which would look like its cause."""
    native.hide()
