"""Notifications to systemd. Without it they go nowhere."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
            sender.sendto(
                state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address
            )


def still_starting() -> None:
    """An engine build outlasts the start timeout."""
    notify("EXTEND_TIMEOUT_USEC=300000000")
