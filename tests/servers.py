"""A real mosquitto on loopback, and a subscriber to it."""

import getpass
import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, limit_s=15, meanwhile=lambda: time.sleep(0.02)):
    deadline_s = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline_s, "waited in vain"
        meanwhile()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Broker:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None

    def start(self, *lines):
        lines = lines or ("allow_anonymous true",)
        config = self.folder / "mosquitto.conf"
        config.write_text(
            "\n".join([f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", *lines, ""])
        )
        self.process = subprocess.Popen(["mosquitto", "-c", config], stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()


class Subscriber:
    def __init__(self, port):
        self.received, ready = [], []
        self._client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        self._client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self._client.on_subscribe = lambda *_: ready.append(True)
        self._client.on_message = lambda _client, _data, message: self.received.append(message)
        self._client.connect("127.0.0.1", port)
        self._client.loop_start()
        wait_until(lambda: ready)

    def of_type(self, kind):
        return [
            json.loads(message.payload) for message in self.received if message.topic.endswith(f"/{kind}")
        ]

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


class RtspCamera:
    def __init__(self, video, *login):
        self.port, self._arguments, self.process = free_port(), [video, *login], None
        self.url = f"rtsp://127.0.0.1:{self.port}/camera"

    def __enter__(self):
        script = Path(__file__).with_name("rtsp_server.py")
        self.process = subprocess.Popen(["/usr/bin/python3", script, str(self.port), *self._arguments])
        wait_until(lambda: is_listening(self.port))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


class MjpegCamera(ThreadingHTTPServer):
    """Serves `picture()` ten times a second. While that is None it holds the socket open and says nothing."""

    daemon_threads = True

    def __init__(self, picture):
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.picture, self.open, self.viewers = picture, True, 0
        self.url = f"http://127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.open = False
        self.shutdown()
        self.server_close()


class _MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        self.server.viewers += 1
        with suppress(OSError):
            while self.server.open:
                if (picture := self.server.picture()) is not None:
                    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                        % (len(jpeg), jpeg)
                    )
                time.sleep(0.1)
        self.server.viewers -= 1

    def log_message(self, *_):
        pass


class Link:
    """A TCP relay on loopback that can be cut."""

    def __init__(self, to_port):
        self._to_port, self._sockets, self.up = to_port, [], True
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                far = socket.socket()
                self._sockets += [near, far]
                if self.up and far.connect_ex(("127.0.0.1", self._to_port)) == 0:
                    for pair in ((near, far), (far, near)):
                        threading.Thread(target=self._relay, args=pair, daemon=True).start()
                else:
                    near.close()

    @staticmethod
    def _relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.up = False
        while self._sockets:
            with self._sockets.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.close()
        self.cut()


@contextmanager
def postgres():
    """A throwaway server. Yields a function that makes an empty database and gives its URL."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    port, names = free_port(), (f"fleet{number}" for number in itertools.count())
    url = f"postgresql://postgres@127.0.0.1:{port}"

    def run(program, *arguments):
        subprocess.run(
            [programs / program, *arguments], check=True, cwd="/", stdout=subprocess.DEVNULL, **user
        )

    def new_database():
        run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "postgres", name := next(names))
        return f"{url}/{name}"

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, "postgres")
        run("initdb", "-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-D", folder, "-w", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start")
        try:
            yield new_database
        finally:
            run("pg_ctl", "-D", folder, "-m", "immediate", "stop")
