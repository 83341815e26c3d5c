"""The tests of pytest, with their subtests and retries.

A failure is sent as pytest makes a report of it, when the exception is at hand. Plug-ins may then change the report, as
xfail does. So the outcome comes from the reports as the protocol returns them and as the session counts them.
"""

from __future__ import annotations

import sys

from . import native, scope, testing
from .hooks import after, before
from .native import items, peek, text
from .safe import type_name


class _Attempt(testing.Test):
    """One run of a pytest item, with the outcomes of its phases. A test that is retried has several."""

    def __init__(self, item: object, selector: str) -> None:
        super().__init__(item)
        self.selector, self.session = selector, id(peek(item, "session"))
        # What its reports have as their location.
        self.place: list[str] = []
        # The outcome of its setup, call and teardown. A plug-in that retries the test has a word of its own for a failure.
        self.phases: dict[str, str] = {}
        self.is_set_up = self.has_failed_subtest = False
        # True if the session has counted the attempt as failed, so that a later run of the test is no retry.
        self.is_counted = False

    def verdict(self) -> str:
        """Return the outcome that the attempt's phases and subtests add up to."""
        outcomes = set(self.phases.values())
        if self.has_failed_subtest or "failed" in outcomes or (self.has_failure and outcomes - {"passed", "skipped"}):
            return "failed"
        if "skipped" in outcomes:
            return "skipped"
        return "passed" if self.phases.get("call") == "passed" else "unknown"


# The attempts at the test that ran last.
_attempts: list[_Attempt] = []


def _running(item: object) -> _Attempt | None:
    """Return the running attempt if it is of this item, and otherwise None."""
    return _attempts[-1] if _attempts and testing.running() is _attempts[-1] and _attempts[-1].subject == id(item) else None


@before("_pytest.runner", "runtestprotocol")
def _began(item: object) -> bool:
    """Begin a scenario for an attempt at a test. Return False, and begin none, within another test."""
    if testing.is_running():
        return False
    selector = text(sys.modules["_pytest.nodes"].Node.nodeid.fget(item))
    if _attempts and (_attempts[-1].subject, _attempts[-1].selector) != (id(item), selector):
        _attempts.clear()
    file, _, name = selector.partition("::")
    # A doctest has no originalname, and is named for the code that it tests.
    if text(peek(item, "originalname")):
        scope.pytest_items.add((file.rpartition("/")[2], name.partition("[")[0].partition("::")[0]))
    native.send("hint", peek(item, "callspec", "params"))
    _attempts.append(_Attempt(item, selector))
    testing.begin(_attempts[-1], name or file, file, "pytest", selector)
    return True


@after("_pytest.runner", "runtestprotocol")
def _ended(state: bool, result: object, error: BaseException | None) -> None:
    """End the attempt with the outcome of the reports that the protocol returns."""
    if not state:
        return
    attempt = _attempts[-1]
    try:
        for report in items(result):
            _take(attempt, report)
    finally:
        testing.end(attempt, attempt.verdict() if error is None else "unfinished")
    _excuse_retried()


def _excuse_retried() -> None:
    """If the last attempt has passed, mark as flaky the earlier failures that the session did not count."""
    if _attempts[-1].outcome == "passed":
        for attempt in _attempts[:-1]:
            if attempt.outcome == "failed" and not attempt.is_counted:
                testing.set_outcome(attempt, "flaky")
        del _attempts[:-1]


@before("_pytest.runner", "pytest_runtest_setup")
def _setting_up(item: object) -> None:
    """Begin a new attempt if a test that has failed is set up again, as pytest-retry does within one run of the protocol."""
    attempt = _running(item)
    if attempt and attempt.is_set_up and attempt.has_failure:
        testing.end(attempt, "failed")
        _began(item)
    if attempt:
        _attempts[-1].is_set_up = True


@before("_pytest.runner", "pytest_runtest_call", "pytest_runtest_teardown")
def _going_on(item: object) -> None:
    """Move a retry's later phases out of the first attempt, which has the protocol's frame."""
    if len(_attempts) > 1 and (attempt := _running(item)):
        native.enter(attempt.top, 0)


def _place_of(report: object) -> list[str]:
    return [text(part) for part in items(peek(report, "location"))]


@after("_pytest.reports", "TestReport.from_item_and_call")
def _reported(item: object, call: object, result: object) -> None:
    """Send the exception of a phase that has failed, as pytest makes the phase's report."""
    if not (attempt := _running(item)):
        return
    attempt.place = _place_of(result)
    error = [*items(peek(call, "excinfo", "_excinfo")), None, None][1]
    if text(peek(result, "outcome")) == "failed" and type_name(error) != "XFailed" and not _failed_example(attempt, error):
        testing.fail(attempt, error)


def _failed_example(attempt: _Attempt, error: object) -> bool:
    """If an exception is a doctest's failure, fail the attempt with the example. Report whether it was."""
    error = [*items(peek(error, "failures")), error][0] if type_name(error) == "MultipleDoctestFailures" else error
    if type_name(error) == "UnexpectedException":
        testing.fail(attempt, peek(error, "exc_info"))
    elif type_name(error) == "DocTestFailure":
        source, got, want = (text(peek(error, *path)).strip() for path in (("example", "source"), ("got",), ("example", "want")))
        testing.fail(attempt, None, f"{source}: got {got or 'nothing'}, want {want or 'nothing'}")
    return type_name(error) in ("UnexpectedException", "DocTestFailure")


def _take(attempt: _Attempt, report: object) -> str:
    """Note a report's outcome, and return it."""
    outcome = text(peek(report, "outcome"))
    if outcome == "failed" and peek(report, "wasxfail") is not None:
        outcome = "skipped"
    if outcome == "failed" and not attempt.has_failure:
        # There was no exception, as when a test passes against a strict xfail.
        testing.fail(attempt, None, text(peek(report, "longrepr")))
    if type_name(report).lower() == "subtestreport":
        attempt.has_failed_subtest |= outcome == "failed"
    else:
        attempt.phases[text(peek(report, "when"))] = outcome
    return outcome


@before("_pytest.main", "Session.pytest_runtest_logreport")
def _counted(self: object, report: object) -> None:
    """Take a report as the session counts it, and correct the outcome of an attempt that has ended."""
    attempt = _attempts[-1] if _attempts else None
    if not attempt or attempt.session != id(self) or attempt.place != _place_of(report):
        return
    outcome = _take(attempt, report)
    if outcome not in ("passed", "skipped"):
        # pytest-rerunfailures takes back an attempt's failed subtests as it reports the rerun.
        attempt.is_counted = outcome == "failed"
    # A plug-in that retries has the reports counted after the protocol has run.
    if testing.running() is not attempt and attempt.outcome not in (attempt.verdict(), "unfinished"):
        testing.set_outcome(attempt, attempt.verdict())


@after("_pytest.runner", "pytest_make_collect_report")
def _collected(call: object, outcome: object) -> None:
    """Report an error in collecting tests as a failure of the process."""
    if text(outcome) == "failed" and not testing.is_running():
        testing.fail(None, peek(call, "excinfo", "_excinfo"))


@after("_pytest.config", "PytestPluginManager._importconftest")
def _imported_conftest(error: BaseException | None) -> None:
    """Report a conftest.py that fails to import before collection. pytest only prints that error, and exits with a status."""
    if type_name(error) == "ConftestImportFailure" and not testing.is_running():
        testing.fail(None, error)


@before("_pytest.assertion.rewrite", "_call_reprcompare")
def _compared(ops: object, each_obj: object) -> None:
    """Send the two sides of a failed == or `is`, and hide the calls that pytest makes to describe them."""
    native.hide()
    if [text(op) for op in items(ops)] in (["=="], ["is"]):
        native.send("compare", *items(each_obj, 2))
