import unittest

import prices


class Prices(unittest.TestCase):
    def setUp(self):
        self.cents = prices.parse("100").cents

    def test_one(self):
        self.assertEqual(prices.total(self.cents, 1), prices.Price(100))

    def test_bulk(self):
        self.assertEqual(prices.total(self.cents, 20), prices.Price(1600))

    def test_crash(self):
        prices.parse("ten")

    def test_each(self):
        for quantity in (1, 11):
            with self.subTest(quantity):
                self.assertEqual(prices.discount(quantity), 0)

    @unittest.skip("not today")
    def test_skipped(self):
        self.fail("never runs")


class Later(unittest.IsolatedAsyncioTestCase):
    async def test_async(self):
        self.assertEqual(prices.parse("5").cents, 5)
