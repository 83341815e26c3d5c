"""Runs the cases with a result that shares no code with unittest's, while an exception is being handled."""

import unittest

import cases


class Silent:
    shouldStop = failfast = False

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *_: None


class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        raise OSError("no shelf")

    def test_never(self) -> None:
        pass


class Debugged(unittest.TestCase):
    def test_failed_in_debug(self) -> None:
        self.fail("wrong")


load = unittest.defaultTestLoader
try:
    raise KeyError("unrelated")
except KeyError:
    unittest.TestSuite([load.loadTestsFromModule(cases), load.loadTestsFromTestCase(Unready)]).run(Silent())
try:
    Debugged("test_failed_in_debug").debug()
except AssertionError:
    pass
