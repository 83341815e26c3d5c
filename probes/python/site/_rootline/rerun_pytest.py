"""The plug-in by which pytest runs some tests again."""

from __future__ import annotations

import os

from . import rerun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any, TypeVar

    F = TypeVar("F")

_outcomes: list[bool] = []


def _hook(**options: bool) -> Callable[[F], F]:
    """Stand in for pytest.hookimpl, which the type checker does not have."""
    marker: Callable[[F], F] = __import__("pytest").hookimpl(**options)
    return marker


@_hook(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    """Override the options that would spread the tests over processes or stop them early."""
    # A pytest that a test starts must not load this plug-in.
    others = os.environ.pop("PYTEST_PLUGINS", "").removesuffix(rerun.PLUGIN).rstrip(",")
    if others:
        os.environ["PYTEST_PLUGINS"] = others
    # One process, every test that is asked for, and no time spent on reports.
    for name, value in {"numprocesses": 0, "dist": "no", "tx": [], "maxfail": 0, "usepdb": False, "lf": False, "stepwise": False}.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    config.option.tbstyle, config.option.continue_on_collection_errors = "native", True
    yield


@_hook(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, None, None]:
    """Import only the files that have one of the tests."""
    files = {rerun.selector(key).partition("::")[0] for key in rerun.plan["test"]}
    if collector.nodeid.endswith(".py") and not collector.nodeid.endswith("__init__.py") and collector.nodeid not in files:
        collector.collect = list
    yield


def pytest_runtest_logreport(report: Any) -> None:
    _outcomes.append(report.passed)


@_hook(tryfirst=True)
def pytest_runtestloop(session: Any) -> None:
    """Serve forks if the plan asks for that, and otherwise leave only the plan's tests in the session."""
    named = {item.nodeid: item for item in session.items}

    def run_tests(keys: list[str], passed: Callable[[str], None]) -> None:
        keys = [key for key in keys if rerun.selector(key) in named]
        items = [named[rerun.selector(key)] for key in keys]
        for key, item, following in zip(keys, items, [*items[1:], None], strict=False):
            _outcomes.clear()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            if _outcomes and all(_outcomes):
                passed(key)

    rerun.serve_forks_if_asked(run_tests)
    session.items[:] = [named[name] for name in map(rerun.selector, rerun.plan["test"]) if name in named]
