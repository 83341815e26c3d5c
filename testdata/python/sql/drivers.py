"""Runs the same statements through one driver: drivers.py DRIVER [SOCKET]."""

import asyncio
import contextlib
import sys

import sqlalchemy
import sqlalchemy.ext.asyncio
import sqlalchemy.orm

CREATE = "CREATE TEMPORARY TABLE people (id INTEGER PRIMARY KEY, name TEXT, password TEXT)"
PEOPLE = [(n, f"p{n}", None if n > 1 else "hunter2-canary") for n in range(1, 11)]
INSERT = "INSERT INTO people (id, name, password) VALUES (?, ?, ?)"
SELECT = "SELECT id, name, password FROM people WHERE id <= ? ORDER BY id"
UPDATE = "UPDATE people SET name = 'x' WHERE id > ?"
DELETE = "DELETE FROM people WHERE id = ? -- from an iterator"
BROKEN = "SELECT missing FROM people"


def run(connection, mark):
    cursor = connection.cursor()
    cursor.execute(CREATE)
    connection.commit()
    cursor.executemany(INSERT.replace("?", mark), PEOPLE)
    cursor.execute(UPDATE.replace("?", mark), (7,))
    connection.commit()
    for most, read in ((2, lambda: cursor.fetchall()), (0, lambda: cursor.fetchone()), (10, lambda: list(cursor))):
        cursor.execute(SELECT.replace("?", mark), (most,))
        read()
    cursor.executemany(DELETE.replace("?", mark), ((n,) for n in (11, 12)))
    with contextlib.suppress(Exception):
        cursor.execute(BROKEN)


async def run_psycopg(connection):
    await connection.execute(CREATE)
    await connection.commit()
    await connection.cursor().executemany(INSERT.replace("?", "%s"), PEOPLE)
    await connection.execute(UPDATE.replace("?", "%s"), (7,))
    await connection.commit()
    for most in (2, 0, 10):
        async for _ in await connection.execute(SELECT.replace("?", "%s"), (most,)):
            continue
    await connection.cursor().executemany(DELETE.replace("?", "%s"), ((n,) for n in (11, 12)))
    with contextlib.suppress(Exception):
        await connection.execute(BROKEN)


async def run_asyncpg(connection):
    await connection.execute(CREATE)
    async with connection.transaction():
        await connection.executemany(INSERT.replace("?, ?, ?", "$1, $2, $3"), PEOPLE)
        await connection.execute(UPDATE.replace("?", "$1"), 7)
    await connection.fetch(SELECT.replace("?", "$1"), 2)
    await connection.fetchrow(SELECT.replace("?", "$1"), 0)
    await (await connection.prepare(SELECT.replace("?", "$1"))).fetch(10)
    await connection.executemany(DELETE.replace("?", "$1"), map(lambda n: (n,), (11, 12)))
    with contextlib.suppress(Exception):
        await connection.fetchval(BROKEN)


class Base(sqlalchemy.orm.DeclarativeBase):
    pass


class Pet(Base):
    __tablename__, __table_args__ = "pets", {"prefixes": ["TEMPORARY"]}
    id = sqlalchemy.Column(sqlalchemy.Integer, primary_key=True, autoincrement=False)
    name = sqlalchemy.Column(sqlalchemy.Text)


def find_pet(session):
    return session.scalars(sqlalchemy.select(Pet).where(Pet.name == "Rex")).one()


def add_pet(connection):
    Base.metadata.create_all(connection, checkfirst=False)
    with sqlalchemy.orm.Session(connection) as session:
        session.add(Pet(id=4, name="Rex"))
        find_pet(session)


def orm(url):
    with sqlalchemy.create_engine(url).connect() as connection:
        add_pet(connection)


async def async_orm(url):
    async with sqlalchemy.ext.asyncio.create_async_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        await connection.run_sync(add_pet)


async def main(driver, socket=None):
    postgres = {"host": socket, "user": "test", "dbname": "postgres"}
    url = f"postgresql+{driver.removesuffix('_async')}://test@/postgres?host={socket}"
    if driver == "sqlite3":
        run(__import__(driver).connect(":memory:"), "?")
        orm("sqlite://")
    elif driver == "pymysql":
        run(__import__(driver).connect(unix_socket=socket, user="root", database="mysql"), "%s")
        orm(f"mysql+pymysql://root@/mysql?unix_socket={socket}")
    elif driver == "asyncpg":
        await run_asyncpg(await __import__(driver).connect(host=socket, user="test", database="postgres"))
        await async_orm(url)
    elif driver == "psycopg_async":
        await run_psycopg(await __import__("psycopg").AsyncConnection.connect(**postgres))
        await async_orm(url)
    else:
        run(__import__(driver).connect(**postgres), "%s")
        orm(url)


asyncio.run(main(*sys.argv[1:]))
