"""Turns every failure into one message and an exit code."""

import logging
import signal
import sys
import threading
from collections.abc import Callable

from edge.errors import InputError, RunError


def run_commands(app: Callable[[], object]) -> None:
    logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")
    try:
        app()
    except Exception as error:
        known = isinstance(error, InputError | RunError | OSError)
        print(f"error: {error}" if known else f"error: {type(error).__name__}: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def on_signals(*numbers: signal.Signals) -> threading.Event:
    event = threading.Event()
    for number in numbers:
        signal.signal(number, lambda *_: event.set())
    return event
