"""Each starter hands work elsewhere, and passes its own name to it."""

import asyncio
import concurrent.futures
import multiprocessing
import os
import subprocess
import sys
import threading

import anyio
import greenlet


def work(starter):
    return starter


async def later(starter):
    await asyncio.sleep(0.001)
    return work(starter)


def thread():
    (started := threading.Thread(target=work, args=["thread"])).start()
    return started


def first_job(pool):
    return pool.submit(work, "first_job")


def second_job(pool):
    return pool.submit(work, "second_job")


def task():
    return asyncio.ensure_future(later("task"))


def callback():
    asyncio.get_running_loop().call_soon(work, "callback")


async def gathered():
    return await asyncio.gather(later("gathered"), later("gathered"))


async def to_thread():
    await asyncio.to_thread(work, "to_thread")


async def executor():
    await asyncio.get_running_loop().run_in_executor(None, work, "executor")


async def anyio_worker():
    await anyio.to_thread.run_sync(work, "anyio_worker")


async def anyio_again():
    await anyio.to_thread.run_sync(work, "anyio_again")


async def cancelled():
    await asyncio.sleep(60)


async def loop():
    started, doomed = task(), asyncio.ensure_future(cancelled())
    callback()
    await asyncio.gather(started, gathered(), to_thread(), executor(), anyio_worker())
    await anyio_again()
    doomed.cancel()


def switched(other):
    other.switch()
    work("switched")


def switches():
    partner = greenlet.greenlet(switched)
    partner.switch(greenlet.getcurrent())
    work("switches")
    partner.switch()


def processes():
    for method in ("fork", "spawn", "forkserver"):
        child = multiprocessing.get_context(method).Process(target=work, args=[f"by {method}"])
        child.start()
        child.join()
    if os.fork() == 0:
        work("by os.fork")
        os._exit(0)
    os.wait()
    subprocess.run([sys.executable, "-c", "import concurrency; concurrency.work('by subprocess')"], check=True)
    work("processes")


if __name__ == "__main__":
    processes()
    thread().join()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        first_job(pool).result()
        second_job(pool).result()
    asyncio.run(loop())
    switches()
