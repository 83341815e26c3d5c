"""A suite whose last test runs any number of SQL statements, and fails.

usage: test_statements.py STATEMENTS
"""

import sqlite3
import sys
import unittest

import stock

STATEMENTS = int(sys.argv[1])


class Receiving(unittest.TestCase):
    def receive(self, count: int) -> None:
        database = sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        self.assertEqual(stock.receive(database, count), count)

    def test_a_few(self) -> None:
        self.receive(5)

    def test_many(self) -> None:
        self.receive(STATEMENTS // 2)


unittest.main(argv=sys.argv[:1])
