import testtools
from stock import half


class Cases(testtools.TestCase):
    def test_passed(self) -> None:
        self.assertEqual(2, half(4))

    def test_failed_check(self) -> None:
        self.assertEqual(3, half(6))

    def test_failed_subtest(self) -> None:
        for n in 6, 4:
            with self.subTest(n=n):
                self.assertEqual(n, half(n) * 2)

    def test_skipped_as_expected(self) -> None:
        self.expectFailure("known", self.assertEqual, 3, half(6))

    def test_skipped_within(self) -> None:
        self.skipTest("later")
