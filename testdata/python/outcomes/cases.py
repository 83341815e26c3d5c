"""Each test's name begins with its outcome."""

import unittest

from stock import half


class Cases(unittest.TestCase):
    def test_passed(self) -> None:
        for n in 2, 4:
            with self.subTest(n=n):
                self.assertEqual(half(n) * 2, n)

    def test_failed_check(self) -> None:
        self.assertEqual(half(6), 3)

    def test_failed_subtest(self) -> None:
        for n in 6, 4:
            with self.subTest(n=n):
                self.assertEqual(half(n) * 2, n)

    def test_failed_cleanup(self) -> None:
        self.addCleanup(int, "x")

    @unittest.expectedFailure
    def test_failed_by_passing(self) -> None:
        half(2)

    @unittest.expectedFailure
    def test_skipped_as_expected(self) -> None:
        self.assertEqual(half(6), 3)

    @unittest.skip("later")
    def test_skipped_by_mark(self) -> None:
        pass

    def test_skipped_within(self) -> None:
        self.skipTest("later")


class Untidy(unittest.TestCase):
    def tearDown(self) -> None:
        raise OSError("busy")

    def test_failed_teardown(self) -> None:
        half(2)
