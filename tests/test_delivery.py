import gc
import re
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from edge.config.types import MqttConfig
from edge.messages.types import Sender
from edge.publish import mqtt
from edge.store.database import throwaway
from edge.store.outbox import Outbox
from tests.builders import MODEL, Scene, replay
from tests.servers import Link, wait_until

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


def test_a_cut_link_sends_the_will_and_online_follows_the_reconnect(broker, subscribe, outbox):
    broker.start()
    subscriber = subscribe()
    with closing(Link(broker.port)) as link, publishing(outbox, link.port) as publisher:
        publisher.drain(10)
        link.cut()
        wait_until(lambda: len(subscriber.of_type("status")) == 2)
        link.up = True
        pump_until(publisher, lambda: len(subscriber.of_type("status")) == 3)
        assert [status["state"] for status in subscriber.of_type("status")] == ["online", "offline", "online"]
        late = subscribe()
        wait_until(lambda: late.received)
        assert late.of_type("status")[0]["state"] == "online"


@pytest.mark.parametrize(
    ("server_is", "trusted", "shows_certificate", "problem"),
    [
        ("IP:127.0.0.1", True, True, None),
        ("IP:127.0.0.1", False, True, "not trusted"),
        ("DNS:another.example", True, True, "mismatch"),
        ("IP:127.0.0.1", True, False, "connection was lost|certificate required"),
    ],
)
def test_tls_is_verified_both_ways(
    broker, outbox, certificate, server_is, trusted, shows_certificate, problem
):
    server, box = certificate("server", server_is), certificate("box")
    files = (f"certfile {server['cert_file']}", f"keyfile {server['key_file']}", f"cafile {box['cert_file']}")
    broker.start(*files, "require_certificate true", "use_identity_as_username true")
    settings = {"tls": True, "ca_file": server["cert_file"] if trusted else None} | (
        box if shows_certificate else {}
    )
    with publishing(outbox, broker.port, **settings) as publisher:
        pump_until(publisher, lambda: publisher.problem or not outbox.backlog())
        assert outbox.backlog() == (46 if problem else 0)
        assert problem is None or re.search(problem, publisher.problem)


def test_a_password_comes_from_a_systemd_credential(broker, outbox, tmp_path, monkeypatch):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "box", "sesame 1"], check=True)
    broker.start(f"password_file {tmp_path / 'passwords'}")
    (tmp_path / "mqtt-password").write_bytes("sesame 1\r\n".encode("utf-8-sig"))
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with publishing(outbox, broker.port, username="box", password_file="mqtt-password") as publisher:
        publisher.drain(10)
    assert outbox.backlog() == 0


def test_reconnecting_frees_its_sockets_without_waiting_for_the_garbage_collector(broker, outbox):
    def descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    gc.disable()
    try:
        before = descriptors()
        with publishing(outbox, broker.port) as publisher:
            for _ in range(5):
                broker.start()
                pump_until(publisher, lambda: not publisher.problem and not outbox.backlog())
                broker.stop()
                pump_until(publisher, lambda: publisher.problem)
        wait_until(
            lambda: descriptors() <= before, 3, lambda: publisher._events.empty() or publisher._events.get()()
        )
    finally:
        gc.enable()
