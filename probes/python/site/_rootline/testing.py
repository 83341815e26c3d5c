"""Tests as scenarios: pytest's, and unittest's under any runner."""

from __future__ import annotations

import sys

from . import native, scope
from .hooks import after, before
from .native import items, of, peek, text
from .safe import module_of, type_name


class _Test:
    def __init__(self, subject: object, top: native.Span | None) -> None:
        self.subject, self.top, self.outcome = id(subject), top, "passed"


# A test that runs tests of its own keeps them to itself.
_running: _Test | None = None


def _begin(subject: object, name: str, suite: str, runner: str, selector: str) -> _Test | None:
    global _running
    if _running:
        return None
    _running = _Test(subject, native.begin("test", name, suite, runner, selector))
    native.set_test(_running.top)
    native.enter(_running.top, 0)
    return _running


@after("_pytest.runner", "runtestprotocol")
@after("unittest.case", "TestCase.run")
def _end(state: _Test | None, error: BaseException | None) -> None:
    global _running
    if state:
        if state.top:
            native.send("verdict", state.top, state.outcome if error is None else "unfinished")
        native.set_test(None)
        _running = None


def is_running() -> bool:
    return _running is not None


def _test_of(subject: object) -> _Test | None:
    return _running if _running and _running.subject == id(subject) else None


def _fail(test: _Test | None, raised: object, message: str = "") -> None:
    """Fail a test, or the process, given an exception or what sys.exc_info() had."""
    error = raised if of(raised, BaseException) else (items(raised)[1:2] or [None])[0]
    is_check = of(error, AssertionError) or type_name(error) == "Failed"
    native.send("fail", test and test.top, message, error, id(error), is_check)


@before("_pytest.runner", "runtestprotocol")
def _pytest_began(item: object) -> _Test | None:
    selector = text(sys.modules["_pytest.nodes"].Node.nodeid.fget(item))
    file, _, name = selector.partition("::")
    native.send("hint", peek(item, "callspec", "params"))
    return _begin(item, name or file, file, "pytest", selector)


def _failed_example(test: _Test, error: object) -> bool:
    """Fail a doctest by its example, if that is what an exception is about."""
    error = [*items(peek(error, "failures")), error][0] if type_name(error) == "MultipleDoctestFailures" else error
    if type_name(error) == "UnexpectedException":
        _fail(test, peek(error, "exc_info"))
    elif type_name(error) == "DocTestFailure":
        source, got, want = (text(peek(error, *path)).strip() for path in (("example", "source"), ("got",), ("example", "want")))
        _fail(test, None, f"{source}: got {got or 'nothing'}, want {want or 'nothing'}")
    return type_name(error) in ("UnexpectedException", "DocTestFailure")


@after("_pytest.runner", "call_and_report")
def _pytest_reported(item: object, call: object, result: object) -> None:
    test, outcome = _test_of(item), text(peek(result, "outcome"))
    if test and outcome == "failed":
        raised = peek(call, "excinfo", "_excinfo")
        if not _failed_example(test, [*items(raised), None, None][1]):
            _fail(test, raised, text(peek(result, "longrepr")))
    elif test and outcome == "skipped":
        test.outcome = outcome


@before("_pytest.subtests", "_SubTestContextManager.__exit__")
@before("_pytest.unittest", "TestCaseFunction.addSubTest")
def _pytest_subtest_ended(exc_val: object, exc_info: object) -> None:
    error = exc_val if exc_info is None else (items(exc_info) or items(peek(exc_info, "_excinfo")))[1]
    if _running and error is not None and type_name(error) not in ("Skipped", "SkipTest", "XFailed"):
        _fail(_running, error)


@after("_pytest.runner", "pytest_make_collect_report")
def _pytest_collected(call: object, outcome: object) -> None:
    if text(outcome) == "failed" and not _running:
        _fail(None, peek(call, "excinfo", "_excinfo"))


@before("_pytest.assertion.rewrite", "_call_reprcompare")
def _pytest_compared(ops: object, each_obj: object) -> None:
    native.hide()
    if [text(op) for op in items(ops)] in (["=="], ["is"]):
        native.send("compare", *items(each_obj, 2))


@before("unittest.case", "TestCase.run")
def _unittest_began(self: object) -> _Test | None:
    scope.test_classes.add((module_of(self), type_name(self)))
    module, name = module_of(self), f"{type_name(self)}.{text(peek(self, '_testMethodName'))}"
    if "django.test.runner" in sys.modules:
        return _begin(self, name, module, "python manage.py test", f"{module}.{name}")
    if module == "__main__":
        return _begin(self, name, module, f"python {sys.argv[0]}", name)
    return _begin(self, name, module, "python -m unittest", f"{module}.{name}")


@before("unittest.result", "TestResult.addError", "TestResult.addFailure", "TestResult.addSubTest")
def _unittest_failed(test: object, err: object) -> None:
    native.hide()
    # What fails in setUpClass belongs to no test.
    if err is not None and (_test_of(test) or (not _running and type_name(test) == "_ErrorHolder")):
        _fail(_running, err)


@before("unittest.result", "TestResult.addUnexpectedSuccess")
def _unittest_surprised(test: object) -> None:
    if _test_of(test):
        _fail(_running, None, "unexpected success")


@before("unittest.result", "TestResult.addSkip", "TestResult.addExpectedFailure")
def _unittest_skipped(test: object) -> None:
    if running := _test_of(test):
        running.outcome = "skipped"


@after("unittest.case", "TestCase.assertEqual")
def _unittest_compared(first: object, second: object, error: object) -> None:
    if error is not None:
        native.send("compare", first, second)


@before("_pytest._io.saferepr", "saferepr", "saferepr_unlimited", "safeformat")
@before("_pytest.reports", "TestReport.from_item_and_call")
@before("unittest.util", "safe_repr")
@before("unittest.result", "TestResult._exc_info_to_string")
def _formatting() -> None:
    """A runner calls __repr__ to describe a failure, and such calls would look like its cause."""
    native.hide()
