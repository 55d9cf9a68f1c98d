"""Short conversations with the broker, for commands."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.types import MqttConfig
from edge.errors import InputError, RunError
from edge.publish.client import KEEPALIVE_S, explain, make_client

_ANSWER_S = 10.0


class Call:
    """One connection, driven from the caller's thread. Every refusal raises."""

    def __init__(self, client: Client) -> None:
        self._client, self._answers, self._owed = client, list[ReasonCode](), 1
        client.on_connect = client.on_publish = lambda _client, _data, _what, reason, _more: (
            self._answers.append(reason)
        )

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        self._client.publish(topic, payload, qos=1, retain=retain)
        self._owed += 1
        self.settle(leave=19)

    def settle(self, leave: int = 0) -> None:
        """Wait until the broker owes at most `leave` answers."""
        deadline_s = time.monotonic() + _ANSWER_S
        while self._owed > leave:
            lost = self._client.loop(0.2)
            while self._answers:
                self._owed, deadline_s = self._owed - 1, time.monotonic() + _ANSWER_S
                if (reason := self._answers.pop()).is_failure:
                    raise RunError(f"the broker refused: {reason}; check the login and its ACL")
            if lost or time.monotonic() > deadline_s:
                raise RunError(
                    "the broker does not answer in MQTT 5; check port, tls and any client certificate"
                )


@contextmanager
def call_broker(config: MqttConfig) -> Iterator[Call]:
    client = make_client(config)  # with no id of its own, so that it cannot push the daemon off the broker
    try:
        client.connect(*config.address, keepalive=KEEPALIVE_S)
    except (OSError, UnicodeError) as error:
        raise RunError("MQTT {}:{}: {}".format(*config.address, explain(error))) from None
    try:
        call = Call(client)
        call.settle()
        yield call
        call.settle()
    finally:
        client.disconnect()


def try_broker(config: MqttConfig, topic: str) -> str | None:
    """What stops a login, or an empty message on `topic`, if anything does."""
    try:
        with call_broker(config) as call:
            call.publish(topic, b"")
    except (InputError, RunError) as error:
        return str(error)
    return None
