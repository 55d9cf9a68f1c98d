"""Sends the outbox to a broker. A row is marked sent by a successful PUBACK and by nothing else."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.types import MqttConfig
from edge.errors import InputError
from edge.messages.types import HealthMessage, Sender, StatusMessage, topic_of
from edge.publish.client import KEEPALIVE_S, explain, make_client
from edge.store.outbox import Outbox

log = logging.getLogger(__name__)
_IN_FLIGHT = 20
_ANSWER_S = 20.0  # a connection that owes a PUBACK for this long is dead, whatever it claims
_RETRY_S = (1.0, 30.0)  # first and longest


class Publisher:
    """Belongs to the thread that owns the database. paho's thread only queues events for it.

    Each connection has a new paho client, so that the outbox is the only queue.
    """

    def __init__(self, config: MqttConfig, sender: Sender, stream: str, outbox: Outbox) -> None:
        self._config, self._sender, self._outbox = config, sender, outbox
        self._client_id = f"classroom-edge-{stream}"
        make_client(config)  # so that a missing certificate or password file stops the start
        self._client: Client | None = None
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._connected = False
        self._in_flight: dict[int, int | None] = {}  # packet id to outbox row; None for status and health
        self._taken: list[int] = []
        self._sent_to_row = 0
        self._heard_s = self._retry_at_s = 0.0
        self._retry_s = _RETRY_S[0]
        self._health: HealthMessage | None = None
        self._rewound = True  # no message has been refused since the outbox was last started over
        self.refused = False
        self.problem: str | None = None

    def pump(self, wait_s: float = 0.0) -> None:
        """Take in what the broker has said, waiting up to `wait_s` for it, and send what is due."""
        try:
            self._events.get(timeout=wait_s)()
            while True:
                self._events.get_nowait()()
        except queue.Empty:
            pass
        if self._taken:
            self._outbox.mark_sent(self._taken)
            self._taken = []
        now_s = time.monotonic()
        if self._client is None:
            if now_s >= self._retry_at_s:
                self._connect()
        elif (self._in_flight or not self._connected) and now_s - self._heard_s > _ANSWER_S:
            self._on_lost("the broker does not answer")
        elif self._connected:
            if not self._rewound and not self._in_flight and now_s >= self._retry_at_s:
                self._rewound, self._sent_to_row = True, 0
                self._send_status(online=True)  # either may have been what was refused
                self._send_health()
            for letter in self._outbox.unsent(self._sent_to_row, max(_IN_FLIGHT - len(self._in_flight), 0)):
                self._send(letter.topic, letter.payload, letter.row)
                self._sent_to_row = letter.row

    def report(self, health: HealthMessage) -> None:
        """Health is of the moment, so it is never queued: only the latest is sent after an outage."""
        self._health = health
        self._send_health()

    def _send_health(self) -> None:
        if self._connected and self._health:
            self._send(topic_of(self._health), self._health.model_dump_json().encode(), row=None)

    def drain(self, limit_s: float) -> None:
        deadline_s = time.monotonic() + limit_s
        while self._outbox.backlog() and time.monotonic() < deadline_s:
            self.pump(0.05)

    def close(self) -> None:
        if self._connected:  # a clean disconnect sends no will
            self._send_status(online=False)
            deadline_s = time.monotonic() + 1
            while self._connected and None in self._in_flight.values() and time.monotonic() < deadline_s:
                self.pump(0.05)
        self._hang_up()

    def _status(self, online: bool) -> tuple[str, bytes]:
        message = StatusMessage(**dict(self._sender), state="online" if online else "offline")
        return topic_of(message), message.model_dump_json().encode()

    def _send_status(self, online: bool) -> None:
        self._send(*self._status(online), row=None)

    def _send(self, topic: str, payload: bytes, row: int | None) -> None:
        assert self._client is not None
        if not self._in_flight:
            self._heard_s = time.monotonic()
        self._in_flight[self._client.publish(topic, payload, qos=1, retain=row is None).mid] = row

    def _connect(self) -> None:
        config = self._config
        try:
            client = make_client(config, self._client_id)
        except InputError as error:  # a certificate is being replaced, perhaps
            self._back_off(str(error))
            return

        def later(action: Callable[[], None]) -> None:
            self._events.put(lambda: action() if client is self._client else None)

        client.on_connect = lambda _client, _data, _flags, reason, _more: later(
            partial(self._on_connect, reason)
        )
        client.on_publish = lambda _client, _data, packet, reason, _more: later(
            partial(self._on_puback, packet, reason)
        )
        client.on_disconnect = lambda *_: later(partial(self._on_lost, "the connection was lost"))
        client.will_set(*self._status(online=False), qos=1, retain=True)

        def network() -> None:
            # Name look-ups and handshakes can block for seconds, so they too are off the caller's thread.
            try:
                client.connect(*config.address, keepalive=KEEPALIVE_S, clean_start=True)
                if client is self._client:
                    client.loop_start()
                else:
                    client.disconnect()
            except (OSError, UnicodeError) as error:
                later(partial(self._on_lost, explain(error)))

        self._client, self._heard_s = client, time.monotonic()
        threading.Thread(target=network, name="mqtt-connect", daemon=True).start()

    def _hang_up(self) -> None:
        client, self._client, self._connected = self._client, None, False
        self._in_flight, self._sent_to_row = {}, 0
        if client:
            # These refer back to the client, which would keep its sockets until a garbage collection.
            client.on_connect = client.on_publish = client.on_disconnect = None
            client.disconnect()

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._on_lost(f"the broker refused the connection: {reason}")
            return
        self._connected = True
        self._send_status(online=True)
        self._send_health()

    def _on_puback(self, packet: int, reason: ReasonCode) -> None:
        self._heard_s = time.monotonic()
        row = self._in_flight.pop(packet)
        if reason.is_failure:
            if self._rewound:
                self._back_off(f"the broker refused a message: {reason}")
            self.refused, self._rewound = True, False
        else:
            self._taken += [] if row is None else [row]
            if self._rewound and not self._in_flight:
                self.problem, self.refused, self._retry_s = None, False, _RETRY_S[0]

    def _on_lost(self, cause: str) -> None:
        self._hang_up()
        self._rewound = True
        self._back_off(cause)

    def _back_off(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("MQTT %s:%d: %s; messages stay queued", *self._config.address, problem)
        self.problem, self._retry_at_s = problem, time.monotonic() + self._retry_s
        self._retry_s = min(2 * self._retry_s, _RETRY_S[1])
