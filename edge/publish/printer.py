"""Where messages go without an `mqtt` section: standard output, one JSON line each."""

import sys
import time

from edge.messages.types import HealthMessage
from edge.store.outbox import Outbox


class Printer:
    problem = None
    refused = False

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox

    def pump(self, wait_s: float = 0.0) -> None:
        while letters := self._outbox.unsent(0, 100):
            sys.stdout.buffer.writelines(letter.payload + b"\n" for letter in letters)
            sys.stdout.buffer.flush()
            self._outbox.mark_sent(letter.row for letter in letters)
        time.sleep(wait_s)

    def report(self, health: HealthMessage) -> None:
        """Only windows and lessons are printed; `status` shows health."""

    def drain(self, limit_s: float) -> None:
        self.pump()

    def close(self) -> None:
        """There is no connection to end."""
