"""Keeps the teachers' web server running. It is a process apart, so that no request can slow a sample."""

import logging
import pickle
import socket
import ssl
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from edge.config.types import Config
from edge.config.web import WebConfig
from edge.errors import InputError, RunError

log = logging.getLogger(__name__)
_POLL_S, _RESTART_S = 0.2, 5.0


def tls_context(web: WebConfig) -> ssl.SSLContext | None:
    if web.cert_file is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(web.cert_file, web.key_file, password="")
    except OSError as error:
        cause = (
            "not a certificate and its unlocked key, in PEM"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise InputError(f"web: {web.cert_file} and {web.key_file or 'its key'}: {cause}") from None
    return context


def _supervise(config: Config, listener: socket.socket, closing: threading.Event) -> None:
    command = [sys.executable, "-m", "edge.web", str(listener.fileno())]
    while not closing.is_set():
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], start_new_session=True
        ) as server:
            assert server.stdin
            with suppress(BrokenPipeError):
                pickle.dump(
                    config.model_copy(update={"mqtt": None, "cameras": []}), server.stdin
                )  # no passwords
                server.stdin.flush()
            while server.poll() is None and not closing.wait(_POLL_S):
                pass
            server.kill()
        if not closing.is_set():
            log.error("the web server stopped with code %d, and is being started again", server.returncode)
            closing.wait(_RESTART_S)


@contextmanager
def serving(config: Config, web: WebConfig) -> Iterator[None]:
    tls_context(web)
    try:
        listener = socket.create_server(
            (web.host, web.port), family=socket.AF_INET6 if ":" in web.host else socket.AF_INET
        )
    except OSError as error:
        raise RunError(f"web: cannot listen on {web.host}:{web.port}: {error.strerror}") from None
    closing = threading.Event()
    thread = threading.Thread(target=_supervise, args=(config, listener, closing), name="web", daemon=True)
    with listener:
        thread.start()
        try:
            yield
        finally:
            closing.set()
            thread.join()
