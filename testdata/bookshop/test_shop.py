"""One of these fails, for Rootline to explain."""

import os
import threading

import pytest
import shop
import warehouse
from werkzeug.serving import make_server


@pytest.fixture(scope="module")
def client():
    server = make_server("127.0.0.1", 0, warehouse.app)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["WAREHOUSE"] = f"http://127.0.0.1:{server.port}"
    return shop.app.test_client()


def test_order(client):
    assert client.post("/orders", json={"isbn": "9780141439587", "copies": 2}).json == {"cents": 1798, "parcel": "P-2"}


def test_unknown_book(client):
    assert client.post("/orders", json={"isbn": "9780000000000", "copies": 1}).status_code == 404


def test_isbn_as_printed(client):
    assert client.post("/orders", json={"isbn": "978-0-14-143958-7", "copies": 1}).status_code == 201
