import signal
from contextlib import closing

import pytest

from edge.config.types import MqttConfig
from edge.messages.types import Sender
from edge.publish import mqtt
from edge.store.database import throwaway
from edge.store.outbox import Outbox
from tests.builders import MODEL, Scene, replay
from tests.servers import wait_until

SENDER = Sender(site="north", room="b204", model=MODEL, config=MODEL)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(mqtt, "_RETRY_S", (0.05, 0.2))
    monkeypatch.setattr(mqtt, "_ANSWER_S", 1.0)


@pytest.fixture
def outbox():
    db = throwaway()
    replay(Scene(), 30 * 45, rate=0.2, db=db, window_seconds=30)
    return Outbox(db)


def publishing(outbox, port, **settings):
    return closing(
        mqtt.Publisher(MqttConfig(host="127.0.0.1", port=port, **settings), SENDER, "7f3a9c1e", outbox)
    )


def pump_until(publisher, condition):
    wait_until(condition, meanwhile=lambda: publisher.pump(0.02))


def test_the_stored_bytes_arrive_in_order_between_online_and_offline(broker, subscribe, outbox):
    broker.start()
    subscriber, letters = subscribe(), outbox.unsent(0, 99)
    with publishing(outbox, broker.port) as publisher:
        publisher.drain(10)
    wait_until(lambda: len(subscriber.of_type("status")) == 2)
    assert [status["state"] for status in subscriber.of_type("status")] == ["online", "offline"]
    assert [(m.topic, m.payload, m.qos) for m in subscriber.received[1:-1]] == [
        (x.topic, x.payload, 1) for x in letters
    ]
    assert letters[0].topic == "classroom/v1/north/b204/window"


def test_messages_wait_for_an_absent_broker(broker, outbox):
    with publishing(outbox, broker.port) as publisher:
        pump_until(publisher, lambda: publisher.problem)
        assert (publisher.problem, outbox.backlog()) == ("Connection refused", 46)
        broker.start()
        pump_until(publisher, lambda: not outbox.backlog())
        assert publisher.problem is None


def test_a_refused_message_stays_queued_until_the_acl_is_mended(broker, outbox, tmp_path):
    acl = tmp_path / "acl"
    acl.write_text(
        "topic readwrite classroom/v1/north/b204/status\ntopic readwrite classroom/v1/north/b204/lesson\n"
    )
    broker.start("allow_anonymous true", f"acl_file {acl}")
    with publishing(outbox, broker.port) as publisher:
        pump_until(publisher, lambda: outbox.backlog() == 45)
        assert "Not authorized" in publisher.problem
        acl.write_text("topic readwrite classroom/#\n")
        broker.process.send_signal(signal.SIGHUP)
        pump_until(publisher, lambda: not outbox.backlog())
        assert publisher.problem is None


def test_a_refused_login_is_named(broker, outbox):
    broker.start("allow_anonymous false")
    with publishing(outbox, broker.port) as publisher:
        pump_until(publisher, lambda: publisher.problem)
        assert publisher.problem == "the broker refused the connection: Not authorized"


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_network_thread_is_noticed_and_replaced(broker, outbox):
    broker.start()
    with publishing(outbox, broker.port) as publisher:
        publisher.pump()
        publisher._client.on_publish = lambda *_: 1 / 0
        pump_until(publisher, lambda: not outbox.backlog())
        assert outbox.unsent(0, 1) == []


def test_online_is_retained_again_after_a_broker_restart(broker, subscribe, outbox):
    broker.start()
    with publishing(outbox, broker.port) as publisher:
        publisher.drain(10)
        broker.stop()
        pump_until(publisher, lambda: publisher.problem)
        broker.start()
        pump_until(publisher, lambda: not publisher.problem)
        subscriber = subscribe()
        wait_until(lambda: subscriber.received)
        assert subscriber.received[0].retain
        assert subscriber.of_type("status")[0]["state"] == "online"
