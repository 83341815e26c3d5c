import http.server
import sqlite3
import threading

import pytest
import shop
from starlette.testclient import TestClient


@pytest.fixture
def db():
    connection = sqlite3.connect(":memory:")
    connection.executescript("""
        CREATE TABLE pay (who, cents); CREATE TABLE prices (item, cents); CREATE TABLE users (name, password, role);
        CREATE TABLE letters (words); CREATE TABLE orders (id); INSERT INTO orders VALUES (4711), (4712)""")
    return connection


class Bank(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(2)
        self.send_response(200)
        self.end_headers()


def test_pay(db):
    shop.pay(db, ["ann", "bob"])


def test_price(db):
    shop.price(db)


def test_register(db):
    shop.register(db, "ann", "fake-hunter22")


def test_login():
    assert shop.login("root", "admin")


def test_role(db):
    shop.grant(db, "ann")


def test_cancel(db):
    shop.cancel(db, 4711)


def test_mail(db):
    shop.mail(db)


def test_refund():
    with http.server.HTTPServer(("127.0.0.1", 0), Bank) as bank:
        threading.Thread(target=bank.handle_request).start()
        shop.refund(f"http://127.0.0.1:{bank.server_port}", 4711)


def test_session():
    assert TestClient(shop.app).post("/session", follow_redirects=False).status_code == 303
