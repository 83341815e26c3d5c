"""Sends the same commands through redis-py's plain and async clients: commands.py SOCKET MAIL_PORT."""

import asyncio
import contextlib
import inspect
import smtplib
import sys

import redis
import redis.asyncio


async def done(reply):
    return await reply if inspect.isawaitable(reply) else reply


async def run(client):
    await done(client.flushdb())
    await done(client.set("cart:1", "pears", ex=60))
    await done(client.get("cart:1"))
    await done(client.get("cart:2"))
    await done(client.rpush("queue", *range(100)))
    await done(client.pipeline().incr("visits").get("visits").execute())
    with contextlib.suppress(redis.ResponseError):
        await done(client.pipeline(transaction=False).incr("cart:1").delete("cart:1").execute())


def use_secrets(client):
    """No call that is recorded has these under a telling name. The server had the first before the program began."""
    canary = "CANARY".lower()
    client.select(1)
    client.get("mail:password")
    client.set("user:1:api_key", f"one {canary}")
    client.hset("user:1", mapping={**dict.fromkeys(range(40), 0), "password": f"two {canary}"})
    with contextlib.suppress(redis.RedisError):
        client.auth(f"three {canary}")
    with contextlib.suppress(redis.RedisError):
        client.execute_command("HELLO", 3, "AUTH", "nobody", f"four {canary}")


async def main(path):
    await run(redis.Redis(unix_socket_path=path))
    async with redis.asyncio.Redis(unix_socket_path=path) as client:
        await run(client)
    use_secrets(redis.Redis(unix_socket_path=path, single_connection_client=True))


asyncio.run(main(sys.argv[1]))
with contextlib.suppress(OSError):
    smtplib.SMTP("127.0.0.1", int(sys.argv[2]), local_hostname="test", timeout=0.01)
