import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from edge.inference.engines import open_backend
from tests.servers import Broker, Subscriber, postgres

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
os.environ["PATH"] += ":/usr/sbin"  # where Debian keeps mosquitto
COMMAND = [sys.executable, "-m", "edge"]


@pytest.fixture(scope="session")
def engines(tmp_path_factory):
    with open_backend("cpu-int8", tmp_path_factory.mktemp("cache")) as engines:
        yield engines


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, **options):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=240, **options)

    return run


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def subscribe(broker):
    subscribers = []

    def subscribe():
        subscribers.append(Subscriber(broker.port))
        return subscribers[-1]

    yield subscribe
    for subscriber in subscribers:
        subscriber.close()


@pytest.fixture
def lecture_hall():
    folder = Path(__file__).parents[2] / "shared/data/lecture-hall"
    if not folder.is_dir():
        pytest.skip("needs the real lecture-hall frames, which are not in this repository")
    return folder


@pytest.fixture(scope="session")
def new_postgres():
    with postgres() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    return (
        str(tmp_path / "fleet.sqlite")
        if request.param == "sqlite"
        else request.getfixturevalue("new_postgres")()
    )


@pytest.fixture
def certificate(tmp_path):
    def make(name, host="IP:127.0.0.1"):
        files = {"cert_file": tmp_path / f"{name}.crt", "key_file": tmp_path / f"{name}.key"}
        request = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -addext subjectAltName={host}"
        subprocess.run(
            [*request.split(), "-out", files["cert_file"], "-keyout", files["key_file"]],
            check=True,
            capture_output=True,
        )
        return files

    return make
