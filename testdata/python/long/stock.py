"""Stores items and reads each back, with two statements an item. The tenth item is counted twice."""

import sqlite3


def receive(database: sqlite3.Connection, count: int) -> int:
    database.execute("CREATE TABLE items (id INTEGER PRIMARY KEY, sku TEXT, amount INTEGER)")
    total = 0
    for number in range(count):
        database.execute("INSERT INTO items (id, sku, amount) VALUES (?, ?, ?)", (number, f"SKU-{number}", 1))
        total += database.execute("SELECT amount FROM items WHERE id = ?", (number,)).fetchone()[0]
        if number == 10:
            total += 1
    return total
