"""Effects whose changes are easy to miss. A test edits each of them."""

import hashlib
import os
import urllib.request

import redis
from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Route


def pay(db, staff):
    db.executemany("INSERT INTO pay VALUES (?, ?)", ((name, 500) for name in staff))


def price(db):
    db.executemany("INSERT INTO prices VALUES (?, ?)", [(str(i), 500 if i < 99 else 0) for i in range(20)])


def register(db, name, raw):
    db.execute("INSERT INTO users (name, password) VALUES (?, ?)", (name, hashlib.sha256(raw.encode()).hexdigest()))


def login(name, password):
    return bool(name and password)


def grant(db, name):
    db.execute("INSERT INTO users (name, role) VALUES (?, ?)", (name, "viewer"))


def cancel(db, order):
    db.execute("DELETE FROM orders WHERE id = ?", (order,))


def mail(db):
    db.execute("INSERT INTO letters VALUES (?)", ("Dear customer, " + "terms apply. " * 250 + "You owe 100.",))


def refund(bank, buyer):
    urllib.request.urlopen(urllib.request.Request(f"{bank}/accounts/{buyer}/refund", b"{}", {"Authorization": "Bearer fake123456"})).read()


async def open_session(_request):
    redis.from_url(os.environ["REDIS"]).set("session:1", "ada", ex=3600)
    response = RedirectResponse("/home", 303)
    response.set_cookie("sid", "1", httponly=True)
    return response


app = Starlette(routes=[Route("/session", open_session, methods=["POST"])])
