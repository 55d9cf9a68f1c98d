"""Serves on the socket that the daemon hands over, until the daemon closes standard input."""

import asyncio
import logging
import os
import pickle
import socket
import sys

from aiohttp import web

from edge.config.types import Config
from edge.pipeline.web import tls_context
from edge.web.site import Site

_IDLE_S = 15.0


async def _serve(config: Config, listener: socket.socket) -> None:
    assert config.web
    runner = web.AppRunner(Site(config).app, access_log=None, keepalive_timeout=_IDLE_S)
    await runner.setup()
    await web.SockSite(runner, listener, ssl_context=tls_context(config.web)).start()
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    logging.disable()  # an error's text can quote a link
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))  # runs only on what the pipeline leaves
    asyncio.run(_serve(pickle.load(sys.stdin.buffer), socket.socket(fileno=int(sys.argv[1]))))
