"""Schemas, `replay`, `export`, `erase` and `privacy`."""

import csv
import json

import jsonschema
import pytest

from edge.messages.types import KINDS, OPT_IN
from edge.store.database import open_for_writing
from edge.store.outbox import Outbox
from tests.builders import Scene, replay
from tools import schemas

CONFIG = "site: north\nroom: '=b204'\nstate_dir: state\ncameras: [{name: a, source: 'rtsp://u:hunter2@127.0.0.1/a'}]\n"


@pytest.fixture
def sent(tmp_path):
    (tmp_path / "room.yaml").write_text(CONFIG)
    with open_for_writing(tmp_path / "state") as db:
        replay(Scene(works=lambda camera, t: t < 120), 180, rate=0.5, db=db, room="=b204")
        return [letter.payload.decode() for letter in Outbox(db).unsent(0, 9)]


def test_the_committed_schemas_are_current_and_accept_real_messages_only(sent):
    committed = {path.name: json.loads(path.read_text()) for path in schemas.FOLDER.iterdir()}
    assert committed == schemas.schemas(), "run python -m tools.schemas"
    for message in map(json.loads, sent):
        schema = committed[f"{message['type']}.json"]
        jsonschema.validate(message, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(message | {"seat": "R1C1"}, schema)
    assert all(
        {"type", "site", "room", "model", "config"} <= set(schema["required"])
        for schema in committed.values()
    )


def test_replay_gives_the_same_bytes_for_a_range(cli, sent):
    starts = [json.loads(payload)["start"] for payload in sent]
    assert cli("replay", "--config", "room.yaml").stdout.splitlines() == sent
    assert (
        cli("replay", "--config", "room.yaml", "--from", starts[1], "--to", starts[2]).stdout.splitlines()
        == sent[1:2]
    )
    assert cli("replay", "--config", "room.yaml", "--to", starts[2][:10]).stdout.splitlines() == sent
    refused = cli("replay", "--config", "room.yaml", "--from", "01/02/2027")
    assert (refused.returncode, "2027-01-04" in refused.stderr) == (2, True)


def test_export_is_safe_in_a_spreadsheet_and_has_seats_only_on_request(cli, tmp_path, sent):
    cli("export", "--config", "room.yaml", "--out", "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"windows.csv", "lessons.csv"}
    with (tmp_path / "out/windows.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["room"], row["people"], row["hand_raised"]) for row in csv.DictReader(file)]
    assert rows == [("'=b204", "20", "0"), ("'=b204", "20", "0"), ("'=b204", "", "")]
    cli("export", "--config", "room.yaml", "--out", "out", "--format", "json", "--seats")
    assert json.loads((tmp_path / "out/windows.json").read_text()) == list(map(json.loads, sent[:3]))
    assert len(json.loads((tmp_path / "out/seats.json").read_text())) == 20


def test_erase_asks_waits_for_the_daemon_and_spares_what_is_not_ours(cli, tmp_path, sent):
    (tmp_path / "state/notes.txt").touch()
    assert cli("erase", "--config", "room.yaml", input="n\n").returncode == 1
    with open_for_writing(tmp_path / "state"):
        assert "in use" in cli("erase", "--config", "room.yaml", "--yes").stderr
    assert "notes.txt" in cli("erase", "--config", "room.yaml", "--yes").stdout
    assert [path.name for path in (tmp_path / "state").iterdir()] == ["notes.txt"]


def test_the_inventory_follows_the_config_and_shows_no_secret(cli, tmp_path):
    (tmp_path / "room.yaml").write_text(
        CONFIG + "privacy: {min_group: 12, keep_days: 7}\nmqtt: {host: 127.0.0.1}\n"
    )
    text = cli("privacy", "--config", "room.yaml").stdout
    assert all(words in text for words in ("for 7 days", "12 seated pupils", "WITHOUT TLS"))
    assert all(field in text for kind in KINDS.values() for field in kind.model_fields.keys() - OPT_IN)
    assert "hunter2" not in text


def test_report_writes_a_stored_lesson(cli, tmp_path, sent):
    assert cli("report", "--config", "room.yaml", "--list").stdout.split()[::4] == ["1", "3"]
    assert cli("report", "--config", "room.yaml", "--lesson", 2).returncode == 2
    assert cli("report", "--config", "room.yaml", "--out", "out").returncode == 0
    assert "About 20 pupils were seen, for 2 minutes." in (tmp_path / "out/report.html").read_text("utf-8")
