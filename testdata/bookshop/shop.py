"""A shop that prices an order from its database, and asks a warehouse to ship it."""

import os
import sqlite3

import flask
import requests

app = flask.Flask(__name__)
database = sqlite3.connect(":memory:", check_same_thread=False)
database.executescript("""
    CREATE TABLE books (isbn TEXT PRIMARY KEY, title TEXT, cents INTEGER);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, isbn TEXT, cents INTEGER);
    INSERT INTO books VALUES ('9780141439587', 'Emma', 899);
""")


def normalise(isbn: str) -> str:
    if "-" in isbn:
        return isbn.replace("-", "", 1)
    return isbn


def find_price(isbn: str) -> int | None:
    row = database.execute("SELECT title, cents FROM books WHERE isbn = ?", (isbn,)).fetchone()
    return row[1] if row else None


def ship(isbn: str, copies: int) -> str:
    response = requests.post(f"{os.environ['WAREHOUSE']}/shipments", json={"isbn": isbn, "copies": copies}, timeout=10)
    return str(response.json()["parcel"])


@app.post("/orders")
def order() -> tuple[dict[str, object], int]:
    wanted = flask.request.get_json()
    isbn, copies = normalise(wanted["isbn"]), wanted["copies"]
    price = find_price(isbn)
    if price is None:
        return {"error": "no such book"}, 404
    with database:
        database.execute("INSERT INTO orders (isbn, cents) VALUES (?, ?)", (isbn, price * copies))
    return {"cents": price * copies, "parcel": ship(isbn, copies)}, 201
