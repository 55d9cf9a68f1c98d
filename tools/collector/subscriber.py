"""The collector's loop. A message is acknowledged only once it is in the database."""

import logging
import threading
import time
from contextlib import closing

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import InputError, RunError
from edge.messages.types import KINDS, topic_for
from edge.publish.client import KEEPALIVE_S, explain, make_client
from tools.collector.fleet import Fleet
from tools.collector.intake import Arrival, store
from tools.collector.tables import Database

log = logging.getLogger(__name__)
_BATCH = 500
_RETRY_S = 1.0


def collect(fleet: Fleet, name: str, stop: threading.Event) -> None:
    """Outlasts the broker and the database. What was not acknowledged comes again on the next connection."""
    logged = ""
    while not stop.is_set():
        try:
            with closing(Database(fleet.database)) as db:
                _session(fleet, name, db, stop)
        except (InputError, ImportError):
            raise
        except Exception as error:
            if explain(error) != logged:
                log.warning("%s; retrying", logged := explain(error))
            stop.wait(_RETRY_S)


def _session(fleet: Fleet, name: str, db: Database, stop: threading.Event) -> None:
    client = make_client(fleet.mqtt, f"classroom-collector-{name}", manual_ack=True)
    rooms, batch = set(fleet.rooms), list[MQTTMessage]()

    def on_connect(client: Client, _data: object, _flags: object, reason: ReasonCode, _more: object) -> None:
        _granted([reason])
        # Status and health are retained, and a shared subscription is given no retained message.
        shared = ("window", "lesson") if fleet.shared else ()
        client.subscribe(
            [("$share/collectors/" * (kind in shared) + topic_for("+", "+", kind), 1) for kind in KINDS]
        )

    def on_subscribe(
        _client: Client, _data: object, _packet: int, reasons: list[ReasonCode], _more: object
    ) -> None:
        _granted(reasons)
        log.info("collecting from %d rooms", len(rooms))

    client.on_connect, client.on_subscribe = on_connect, on_subscribe
    client.on_message = lambda _client, _data, message: batch.append(message)
    session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    session.SessionExpiryInterval = 30 * 86_400
    session.ReceiveMaximum = 2 * _BATCH
    client.connect(*fleet.mqtt.address, keepalive=KEEPALIVE_S, clean_start=False, properties=session)
    try:
        while not stop.is_set():
            waiting = len(batch)
            if client.loop(0.01 if batch else 0.25):
                raise RunError("the connection to the broker was lost")
            if batch and (len(batch) >= _BATCH or len(batch) == waiting):
                store(
                    db,
                    (
                        Arrival(message.topic, bytes(message.payload), bool(message.retain))
                        for message in batch
                    ),
                    rooms,
                    time.time(),
                )
                for message in batch:
                    client.ack(message.mid, message.qos)
                batch.clear()
    finally:
        client.disconnect()


def _granted(reasons: list[ReasonCode]) -> None:
    for reason in reasons:
        if reason.is_failure:
            raise RunError(f"the broker refused: {reason}")
