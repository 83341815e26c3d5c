"""redis-py, plain and async, with its pipelines."""

from __future__ import annotations

from . import native
from .binds import Arguments
from .hooks import after, before, clear_mark, marked, set_mark
from .native import items, of, peek, scalar_text, text
from .payload import LONGEST_NAME, shown_name
from .safe import as_bytes

_MODULES = "redis.client redis.asyncio.client"
# Any other command counts as a write.
_READ_COMMANDS = """
    BITCOUNT BITFIELD_RO BITPOS DBSIZE DUMP ECHO EVAL_RO EVALSHA_RO EXISTS EXPIRETIME FCALL_RO GEODIST GEOHASH GEOPOS GEOSEARCH GET
    GETBIT GETRANGE HEXISTS HGET HGETALL HKEYS HLEN HMGET HRANDFIELD HSCAN HSTRLEN HTTL HVALS INFO JSON.GET JSON.MGET KEYS LCS LINDEX
    LLEN LPOS LRANGE MGET PEXPIRETIME PFCOUNT PING PTTL RANDOMKEY SCAN SCARD SDIFF SINTER SINTERCARD SISMEMBER SMEMBERS SMISMEMBER
    SORT_RO SRANDMEMBER SSCAN STRLEN SUNION TIME TTL TYPE UNWATCH WATCH XLEN XPENDING XRANGE XREAD XREVRANGE ZCARD ZCOUNT ZDIFF ZINTER
    ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE
    ZUNION
"""
_READS = frozenset(_READ_COMMANDS.split())
_KEYLESS = ("AUTH", "ECHO", "FLUSHALL", "FLUSHDB", "HELLO", "INFO", "MIGRATE", "PING", "SCAN", "SELECT", "XREAD", "XREADGROUP")
# These take a script, the number of keys and then the keys.
_SCRIPTS = ("EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO", "FCALL", "FCALL_RO")
_WITH_SUBCOMMAND = ("ACL", "CLIENT", "COMMAND", "CONFIG", "FUNCTION", "MEMORY", "OBJECT", "SCRIPT", "SENTINEL", "XGROUP", "XINFO")


def _word(value: object) -> str:
    """Return an argument of a command as text, or "" if it is no scalar."""
    words = scalar_text(value)
    return (scalar_text(as_bytes(value)) or "") if words is None else words


class _Command:
    """A command from its sending until its reply. Its name has the key, and its arguments are all the rest."""

    def __init__(self, args: object) -> None:
        first, *given = items(args) or [""]
        # The library splits a first word such as "CONFIG SET".
        verb, *subcommand = text(first).upper().split() or [""]
        rest = [*subcommand, *given]
        self._access = "read" if verb in _READS else "write"
        name = verb
        if verb in _SCRIPTS:
            name += f" {_word(rest[2])}" if len(rest) > 2 and _word(rest[1]) != "0" else ""
        elif rest and verb not in _KEYLESS:
            name += f" {_word(rest[0]).upper() if verb in _WITH_SUBCOMMAND else _word(rest[0])}"
            rest = rest[1:] if len(name) <= LONGEST_NAME else rest
        self._span = native.begin("effect", "store", shown_name(name), "", rest)
        if self._span and not native.shows_whole(rest):
            arguments = Arguments(self._span, "")
            arguments.add(rest)
            arguments.close()

    def finish(self, reply: object, error: object) -> None:
        if self._span:
            native.send("finish", self._span, reply if error is None else None, error, {"access": self._access})


@before(_MODULES, "Redis.execute_command", "Pipeline.immediate_execute_command")
def _sent(args: object) -> _Command:
    return _Command(args)


@after(_MODULES, "Redis.execute_command", "Pipeline.immediate_execute_command")
def _answered(state: _Command, result: object, error: object) -> None:
    state.finish(result, error)


class _Pipeline:
    """Commands that are sent at once. The first lasts as long as all of them, and the others follow it in their order."""

    # The replies, if they were looked through for an error to raise.
    replies: list[object] | None = None

    def __init__(self, commands: list[object], is_transaction: bool) -> None:
        self._commands, self._is_transaction = commands, is_transaction
        self._first = _Command(("MULTI",) if is_transaction else commands[0])
        self.mark = set_mark(None, self)

    def finish(self, result: object, error: object) -> None:
        """Record and end each command with its reply, between MULTI and EXEC for a transaction."""
        clear_mark(self.mark)
        replies = items(result) if error is None else self.replies
        if self._is_transaction:
            self._first.finish("OK", error if replies is None else None)
        for i, args in enumerate(self._commands):
            command = _Command(args) if i or self._is_transaction else self._first
            reply = replies[i] if replies and i < len(replies) else error
            command.finish(reply, reply if of(reply, BaseException) else None)
        if self._is_transaction:
            _Command(("EXEC",)).finish(len(replies or ()), error if replies is None else None)


def _queued(commands: object) -> list[object]:
    """Return the arguments of each command on a pipeline's stack."""
    return [items(command)[0] for command in items(commands)]


@before(_MODULES, "Pipeline.execute")
def _pipeline_sent(self: object) -> _Pipeline | None:
    # The plain client calls the flag "transaction", which in the async one is a method.
    is_transaction = any(peek(self, flag) is True for flag in ("transaction", "is_transaction", "explicit_transaction"))
    commands = _queued(peek(self, "command_stack"))
    return _Pipeline(commands, is_transaction) if commands else None


@before(_MODULES, "Pipeline.raise_first_error")
def _replies_checked(response: object) -> None:
    """Keep a pipeline's replies, which the library does not return if one of them is an error."""
    if type(pipeline := marked()) is _Pipeline:
        pipeline.replies = items(response)


@after(_MODULES, "Pipeline.execute")
def _pipeline_answered(state: _Pipeline | None, result: object, error: object) -> None:
    if state:
        state.finish(result, error)
