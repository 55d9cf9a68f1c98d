"""Turns every failure into one message and an exit code."""

import io
import logging
import signal
import sys
import threading

import typer

from edge.errors import InputError, RunError


def command_group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run_commands(app: typer.Typer) -> None:
    logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a room's name, over SSH with no locale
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
