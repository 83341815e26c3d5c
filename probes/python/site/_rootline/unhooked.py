"""Names the well-known libraries that the program uses and whose effects have no hooks, so that no review calls those unchanged."""

from __future__ import annotations

from . import native
from .hooks import before
from .native import peek, text

# These are known by the sockets that they open.
_WITH_SOCKETS = """
    aiokafka aiomcache aiomysql aiormq aiosmtplib amqp asyncmy asyncssh bmemcached cassandra clickhouse_driver coredis ftplib grpclib
    imaplib kafka ldap3 memcache mysql.connector nats neo4j oracledb paho paramiko pg8000 pika pymemcache pymongo pytds smtplib stomp
    tornado.tcpclient valkey websocket websockets
"""
# These only open a socket for their caller.
_PLUMBING = ("socket", "ssl", "asyncio", "contextlib", "anyio", "trio", "gevent", "eventlet", "socks")
# These are written in C throughout, so only their loading is seen.
_EXTENSIONS = ("_duckdb", "_pylibmc", "apsw", "confluent_kafka", "cx_Oracle", "duckdb", "pycurl", "pymssql", "pyodbc")
# These are known by a function: its module, its name, and the library or the part of it.
_ENTRIES = (
    ("MySQLdb.connections", "Connection.__init__", "MySQLdb"),
    ("aiohttp.client", "ClientSession._ws_connect", "aiohttp's WebSocket client"),
    ("aiohttp.web_protocol", "RequestHandler._handle_request", "aiohttp's server"),
    ("curl_cffi.curl", "Curl.__init__", "curl_cffi"),
    ("grpc._channel grpc.aio._channel", "Channel.__init__", "grpc"),
    ("grpc._server", "_Server.__init__", "grpc"),
    ("grpc.aio._server", "Server.__init__", "grpc"),
    ("mysql.connector.abstracts", "MySQLConnectionAbstract.connect", "mysql.connector"),
    ("oracledb.connection", "Connection.__init__", "oracledb"),
    ("redis.cluster redis.asyncio.cluster", "RedisCluster.__init__", "redis's cluster client"),
    ("tornado.web", "RequestHandler._execute", "tornado's server"),
    ("zmq.sugar.socket", "Socket.__init__", "zmq"),
)

_named: set[str] = set()


def forget() -> None:
    """Name each library again, for another collector."""
    _named.clear()


def _note(library: str, verb: str = "used") -> None:
    """Send a note that a library's effects are not recorded, once for each library."""
    if library not in _named:
        _named.add(library)
        package = library.partition("'")[0].partition(".")[0]
        native.send("note", "unrecorded", f"the program {verb} {library}, whose effects are not recorded", package)


def _within(module: str, packages: list[str] | tuple[str, ...]) -> str | None:
    """Return the first of some packages that is the module or holds it, or None."""
    return next((package for package in packages if f"{module}.".startswith(f"{package}.")), None)


@before("socket", "socket.__init__")
@before("asyncio.streams", "open_connection", "open_unix_connection")
def _socket_made(fileno: object) -> None:
    """Note the library that opens a socket, if it is one with no hooks.

    A socket that is given its descriptor has been accepted. Under uvloop a connection makes no socket in Python.
    """
    if fileno is None:
        modules = (text(module) for module in native.callers()[::2])
        if library := _within(next((module for module in modules if not _within(module, _PLUMBING)), ""), _WITH_SOCKETS.split()):
            _note(library)


# Python 3.10 has no qualified name for code that was loaded before the probe.
@before("_frozen_importlib_external importlib._bootstrap_external", "ExtensionFileLoader.exec_module", "exec_module")
def _extension_loaded(self: object) -> None:
    if library := _within(text(peek(self, "name")), _EXTENSIONS):
        _note(library.lstrip("_"), "loaded")


def _watch(modules: str, function: str, library: str) -> None:
    """Have a library noted as unrecorded when one of its functions is called."""
    before(modules, function)(lambda: _note(library))


for _entry in _ENTRIES:
    _watch(*_entry)
