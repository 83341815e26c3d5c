"""The same routes under WSGI and under ASGI."""

import fastapi
import flask

wsgi, asgi = flask.Flask(__name__), fastapi.FastAPI()


def double(n):
    return 2 * n


def pieces():
    yield str(double(4)).encode()


@wsgi.post("/double")
def wsgi_double():
    return {"n": double(flask.request.json["n"])}, 201


@wsgi.get("/fail")
def wsgi_fail():
    return double(None)


@wsgi.get("/stream")
def wsgi_stream():
    return flask.Response(pieces())


@asgi.post("/double", status_code=201)
def asgi_double(body: dict):
    return {"n": double(body["n"])}


@asgi.get("/fail")
async def asgi_fail():
    return double(None)
