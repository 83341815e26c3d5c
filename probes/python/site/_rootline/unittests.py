"""The tests of unittest, under any runner.

A result class need not call any code of unittest's. So the outcome is read from what TestCase does as it tells the result.
"""

from __future__ import annotations

import sys

from . import native, scope, testing
from .hooks import after, around_any, before
from .native import of, peek, text
from .safe import module_of, type_name

_handling = sys.exc_info
_Function = type(lambda: None)


class _Case(testing.Test):
    """One run of a unittest TestCase, with what its subtests have done."""

    def __init__(self, case: object) -> None:
        super().__init__(case)
        self.has_passed_subtest = self.has_skipped_subtest = False

    def note(self, outcome: str) -> None:
        """Take the outcome of a part. A failure outweighs a skip, and a skip a pass."""
        self.outcome = max(self.outcome, outcome, key=("unknown", "passed", "skipped", "failed").index)


# The test that began last, and the one that Django is running with its own set-up around it.
_last: _Case | None = None
_in_django = 0


def _running(case: object) -> _Case | None:
    """Return the running test if it is of this TestCase, and otherwise None."""
    return _last if _last and testing.running() is _last and _last.subject == id(case) else None


def _is_skip(error: object) -> bool:
    return of(error, sys.modules["unittest.case"].SkipTest)


@before("unittest.case", "TestCase.run", "TestCase.debug")
def _began(self: object) -> _Case | None:
    """Begin a scenario for a TestCase, with the command that runs it again. Return None within another test."""
    global _last
    scope.test_classes.add((module_of(self), type_name(self)))
    if testing.is_running():
        return None
    module, name = module_of(self), f"{type_name(self)}.{text(peek(self, '_testMethodName'))}"
    # nose2 wraps each test function in a case.
    if of(function := peek(self, "_testFunc"), _Function):
        module, name = text(function.__module__), text(function.__qualname__)
    runner, selector = "python -m unittest", f"{module}.{name}"
    if "django.test.runner" in sys.modules:
        runner = "python manage.py test"
    elif "nose2.main" in sys.modules:
        runner = "python -m nose2"
    elif module == "__main__":
        runner, selector = f"python {sys.argv[0]}", name
    _last = _Case(self)
    testing.begin(_last, name, module, runner, selector)
    return _last


@after("unittest.case", "TestCase.run")
@after("testtools.runtest", "RunTest._run_prepared_result")
def _ended(state: _Case | None, error: BaseException | None) -> None:
    """End the test with the outcome that its parts add up to."""
    if state and state.has_skipped_subtest and not state.has_passed_subtest:
        state.note("skipped")
    if state:
        testing.end(state, state.outcome if error is None else "unfinished")


@after("unittest.case", "TestCase.debug")
def _debugged(state: _Case | None, error: BaseException | None) -> None:
    """End a test that was run by TestCase.debug, which raises its failure to the caller."""
    if state and of(error, Exception):
        _raised(state, error)
        testing.end(state, state.outcome)
    elif state:
        testing.end(state, "passed" if error is None else "unfinished")


def _raised(test: _Case, error: object) -> None:
    """Mark a test as skipped or as failed, by the exception that it has raised."""
    test.note("skipped" if _is_skip(error) else "failed")
    if not _is_skip(error):
        testing.fail(test, error)


@before("unittest.case", "_Outcome.testPartExecutor")
def _part_began() -> int:
    """Return the exception that was being handled before, which is not the part's."""
    return id(_handling()[1])


@after("unittest.case", "_Outcome.testPartExecutor")
def _part_ended(state: int, self: object, test_case: object, error: object) -> None:
    """Take the outcome of a set-up, a method, a subtest, a tear-down or a clean-up. Its with statement still handles any exception."""
    is_subtest = type_name(test_case) == "_SubTest"
    test = _running(peek(test_case, "test_case") if is_subtest else test_case)
    raised = _handling()[1]
    if not test or error is not None or type_name(raised) == "_ShouldStop":
        return
    if raised is None or id(raised) == state:
        test.has_passed_subtest |= is_subtest
        test.note("passed")
    elif is_subtest and _is_skip(raised):
        test.has_skipped_subtest = True
    elif _is_skip(raised) or peek(self, "expecting_failure") is not True:
        _raised(test, raised)


@before("unittest.case", "_addSkip", "TestCase._addSkip")
def _skipped(test_case: object) -> None:
    if test := _running(test_case):
        test.note("skipped")


@before("unittest.case", "TestCase._addExpectedFailure")
def _failed_as_expected(self: object) -> None:
    _skipped(self)


@before("unittest.case", "TestCase._addUnexpectedSuccess")
def _passed_unexpectedly(self: object) -> None:
    if test := _running(self):
        test.note("failed")
        testing.fail(test, None, "unexpected success")


@before("unittest.suite", "TestSuite._addClassOrModuleLevelException")
def _fixture_failed(exception: object) -> None:
    """Report an error in setUpClass, tearDownModule or the like as a failure of the process, since it belongs to no test."""
    native.hide()
    if not testing.is_running() and not _is_skip(exception):
        testing.fail(None, exception)


@after("unittest.case", "TestCase.assertEqual")
def _compared(first: object, second: object, error: object) -> None:
    """Send the two values of an assertEqual that has failed."""
    if error is not None:
        native.send("compare", first, second)


@before("django.test.testcases", "SimpleTestCase._setup_and_call")
def _django_began(self: object) -> None:
    global _in_django, _last
    if not testing.is_running():
        _in_django, _last = id(self), None


@after("django.test.testcases", "SimpleTestCase._setup_and_call")
def _django_ended() -> None:
    global _in_django
    if not testing.is_running():
        _in_django = 0


def _error_added(test: object, err: object) -> None:
    """Fail a Django test for an error before or after TestCase.run, such as a constraint that is checked last.

    Django tells the result of such an error itself.
    """
    global _in_django
    if id(test) == _in_django and not testing.is_running() and (case := _last or _began(test)):
        _in_django = 0
        testing.fail(case, err)
        testing.end(case, "failed")
    native.hide()


around_any("addError", "test err", _error_added)
around_any("addFailure", "test err", _error_added)


@before("testtools.runtest", "RunTest._run_prepared_result")
def _testtools_began(self: object) -> _Case | None:
    """Begin a scenario for a test of testtools. testtools has a run of its own, which tells every result through one adapter."""
    return _began(peek(self, "case"))


@after("testtools.runtest", "RunTest._got_user_exception")
def _testtools_raised(self: object, e: object) -> None:
    if e is not None and (test := _running(peek(self, "case"))):
        testing.fail(test, e)


def _testtools_subtest_raised(self: object, exc_info: object) -> None:
    if test := _running(self):
        testing.fail(test, exc_info)


# A hook by name would have the versions of testtools that lack subtests reported as unsupported.
around_any("_report_subtest", "subtest exc_info outer_details", _testtools_subtest_raised)


def _report_testtools_outcome(outcome: str, *methods: str) -> None:
    """Register a hook that gives the running test an outcome when testtools calls one of some methods of its result."""

    @before("testtools.testresult.real", *(f"ExtendedToOriginalDecorator.{method}" for method in methods))
    def _added(test: object) -> None:
        if running := _running(test):
            running.note(outcome)
        elif _last and testing.running() is _last and type_name(test) == "_SubTest":
            _last.note(outcome)


_report_testtools_outcome("passed", "addSuccess")
_report_testtools_outcome("skipped", "addSkip", "addExpectedFailure")
_report_testtools_outcome("failed", "addError", "addFailure", "addUnexpectedSuccess")
