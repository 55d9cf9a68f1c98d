import pytest

from edge.config.load import load_config
from edge.errors import InputError

MINIMAL = "site: north\nroom: b204\ncameras:\n  - name: front\n    source: lesson.mp4\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "room.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "room.yaml")

    return load


@pytest.mark.parametrize(
    "name", ["0101", "no", "8:30", "1.10", "1e3", "2027-01-04", "三年级", "B 204", "👩\u200d🏫"]
)
def test_a_room_is_named_as_typed(load, name):
    assert load(MINIMAL.replace("b204", name)).room == name


@pytest.mark.parametrize(
    "saved",
    [
        MINIMAL.encode("utf-8-sig"),
        MINIMAL.encode("utf-16"),
        MINIMAL.replace(" ", "\u00a0"),
        MINIMAL + "    view: Pupils\n",
        MINIMAL.replace("\n", "\r\n"),
        f"---\n{MINIMAL}scores:\n",
    ],
)
def test_files_as_editors_save_them(load, saved):
    assert load(saved) == load(MINIMAL)


def test_relative_paths_start_at_the_config(load, tmp_path):
    config = load(MINIMAL + "state_dir: state\n")
    assert (config.cameras[0].source, config.state_dir) == (str(tmp_path / "lesson.mp4"), tmp_path / "state")


@pytest.mark.parametrize(
    ("mqtt", "tls", "port"),
    [
        ("host: broker.school.example", True, 8883),
        ("host: 10.0.0.2, port: 1883", True, 1883),
        ("host: 127.0.0.1", False, 1883),
        ("host: localhost", False, 1883),
        ("host: '::1'", False, 1883),
        ("host: localhost.school.example", True, 8883),
        ("host: 10.0.0.2, tls: false", False, 1883),
    ],
)
def test_tls_is_on_unless_loopback_or_switched_off(load, mqtt, tls, port):
    config = load(f"{MINIMAL}mqtt: {{{mqtt}}}\n").mqtt
    assert (config.uses_tls, config.address[1]) == (tls, port)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no settings"),
        (
            MINIMAL + "windw_seconds: 60\n",
            ":6: windw_seconds: is not a setting; did you mean window_seconds?",
        ),
        (MINIMAL + "fps: 2\n", ":6: fps: is not a setting here; it belongs under cameras"),
        (MINIMAL + "room: b205\n", ":6: room is set twice, first on line 2"),
        (MINIMAL + "window_seconds: 10\n", ":6: window_seconds: must be greater than or equal to 30"),
        (MINIMAL + "privacy:\n  min_group: 4\n", ":7: privacy.min_group: must be greater than or equal to 5"),
        (MINIMAL + "    view: pupil\n", ":6: cameras[0].view: must be 'pupils' or 'teacher'"),
        (MINIMAL + "    fps: nan\n", ":6: cameras[0].fps"),
        (MINIMAL + "\tfps: 2\n", ":6: found a tab"),
        (MINIMAL + "mqtt:\n  host: mqtt://broker\n", ":7: mqtt.host: must be a bare host name"),
        (MINIMAL.replace("b204", "b/204"), ":2: room: must not hold /"),
        (MINIMAL.replace("b204", "'#'"), ":2: room: must not hold /"),
        (MINIMAL.replace("room: b204\n", ""), "room: is required"),
        (MINIMAL.replace("north", "Süd").encode("latin-1"), "save it as UTF-8"),
        pytest.param(MINIMAL + "#" * 300_000, "at most 256 kB", id="huge"),
        pytest.param("a: " + "[" * 5000, "nested at most", id="deep"),
        pytest.param("a: &a [*a]", "nested at most", id="endless"),
        pytest.param(BOMB, "aliases expand", id="aliases"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(InputError) as caught:
        load(text)
    assert message in str(caught.value)
    assert "room.yaml" in str(caught.value)


def test_a_syntax_error_does_not_quote_a_password(load):
    with pytest.raises(InputError) as caught:
        load(MINIMAL + "mqtt:\n  host: a\n  password: hunter2: x\n")
    assert "hunter2" not in str(caught.value)
