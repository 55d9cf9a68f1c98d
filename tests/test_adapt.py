"""Teaching a room, on rendered frames through the real engines."""

import json

import numpy as np
import pytest

from edge.demo.lesson import demo_lesson
from edge.errors import InputError
from edge.inference.cpu import CpuEngine
from edge.inference.engines import GRAPHS, Models, open_engines
from edge.inference.manifest import SHIPPED, load_manifest, load_network
from edge.inference.site import FEATURES, FILE_NAME, PARTS, SiteModel, save_site_model, with_parts
from edge.ops.adapt.choosing import Candidate, choose_from_stream
from edge.ops.adapt.fitting import Examples, fit_behaviour
from edge.ops.adapt.labels import read_classes, read_frames
from edge.vision.crops import Pyramid
from edge.vision.names import BEHAVIOURS
from edge.vision.reading import read_people
from edge.vision.site_features import parts_of
from tests.builders import people_at
from tests.media import write_video


def test_collect_correct_fit_calibrate_and_use(cli, tmp_path):
    write_video(tmp_path / "a.mp4", demo_lesson(60).recordings["front"].sample(5), 1)
    result = cli("adapt", "collect", "a.mp4", "--out", "frames", "--frames", 4)
    assert "stores pictures of people" in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"a.mp4", "frames"}
    pictures, labels = (sorted((tmp_path / "frames" / folder).iterdir()) for folder in ("images", "labels"))
    assert (
        [len(path.read_text().splitlines()) >= 27 for path in labels] == [True] * len(pictures) == [True] * 4
    )
    assert cli("adapt", "collect", "a.mp4", "--out", "frames").returncode == 2

    # This site calls down what the shipped head calls up, and labels nothing else.
    (tmp_path / "frames/classes.txt").write_text("look_down\nlook_up\n")
    for path in labels:
        path.write_text("".join(line for line in path.read_text().splitlines(True) if line[0] in "01"))
    assert cli("adapt", "fit", "--data", "frames", "--out", "site").stdout.count("site head") == 2
    assert "agreement with float" in cli("engines", "calibrate", "a.mp4", "--out", "site").stdout
    assert list(json.loads((tmp_path / "site" / FILE_NAME).read_text())["heads"]) == ["look_up", "look_down"]

    def chances(*options):
        people = json.loads(cli("inspect", pictures[0], "--json", *options).stdout)["people"]
        return {name: np.mean([person["behaviours"][name] for person in people]) for name in BEHAVIOURS}

    shipped, taught = chances(), chances("--site-model", "site")
    assert abs(shipped["look_up"] - shipped["look_down"]) > 0.2
    assert taught["look_up"] == pytest.approx(shipped["look_down"], abs=0.15)
    assert taught["hand_raised"] == pytest.approx(shipped["hand_raised"], abs=0.02)


def test_a_site_model_with_no_weights_on_the_parts_gives_what_its_other_weights_say(tmp_path):
    head = {"keep": 0, "weights": [0] * (FEATURES - PARTS), "bias": 2}
    (tmp_path / FILE_NAME).write_text(
        json.dumps({"made_for": load_manifest().version, "heads": {"hand_raised": head}})
    )
    with open_engines("cpu", tmp_path, models=Models(site_model=tmp_path)) as engines:
        people = read_people(
            engines, Pyramid(np.zeros((99, 99, 3), np.uint8)), np.array([[50.0, 50, 20]]), np.ones(1)
        )
    assert people.chance("hand_raised") == pytest.approx([0.881], abs=1e-3)


@pytest.mark.parametrize("backend", GRAPHS)
def test_every_runtimes_graph_gives_the_same_parts(backend):
    manifest, pixels = load_manifest(), np.load(SHIPPED / "pose.probe.npz")["pixels"]
    network = with_parts(load_network(SHIPPED, manifest, "pose"))
    graphs = (GRAPHS[each](network, manifest.networks["pose"].ranges) for each in (backend, "cpu-float"))
    parts, exact = (parts_of(CpuEngine(graph).run(pixels)).astype(float) for graph in graphs)
    assert parts.shape == (len(pixels), PARTS)
    assert np.linalg.norm(parts - exact) < 0.2 * np.linalg.norm(exact)


def test_a_site_model_changes_the_version_and_fits_only_its_own_weights(tmp_path):
    save_site_model(tmp_path, SiteModel(made_for=load_manifest().version))
    with open_engines("cpu", tmp_path, models=Models(site_model=tmp_path)) as engines:
        assert engines.version != load_manifest().version
    save_site_model(tmp_path, SiteModel(made_for="0123abcd"))
    with (
        pytest.raises(InputError, match="made for weights 0123abcd"),
        open_engines("cpu", tmp_path, models=Models(site_model=tmp_path)),
    ):
        pass


@pytest.mark.parametrize(("positives", "shipped_right"), [(2, False), (20, True)])
def test_the_shipped_head_stays_when_labels_are_few_or_it_is_no_worse(positives, shipped_right):
    rng, truths = np.random.default_rng(0), np.tile((np.arange(60) < positives)[:, None], 5) * 1.0
    logits = np.stack([8 * truths - 4 if shipped_right else rng.normal(size=truths.shape)] * 2, 1)
    assert (
        fit_behaviour(Examples(np.arange(60) % 6, truths, logits, rng.random((60, 2, FEATURES))), "turn").head
        is None
    )


def test_a_head_that_ranks_well_but_is_too_shy_is_mended():
    rng, truths = np.random.default_rng(0), np.tile((np.arange(60) < 20)[:, None], 5) * 1.0
    features = rng.random((60, 2, FEATURES))
    outcome = fit_behaviour(
        Examples(np.arange(60) % 6, truths, np.stack([5 * truths - 7] * 2, 1), features), "turn"
    )
    assert outcome.before.ap == 1
    unseen = rng.random((2, FEATURES)) @ outcome.head.all_weights + outcome.head.bias
    assert (outcome.head.keep * np.array([-2, -7]) + unseen > 0).tolist() == [True, False]


def test_chosen_frames_are_doubtful_and_unlike_each_other():
    def frame(name, chance, look):
        people = people_at(np.ones((1, 3)), [set()])
        people.classes[:, 3] = chance
        return Candidate(name, b"", (1, 1), people, np.eye(3)[[look]])

    frames = [frame("sure", 0.01, 0)] * 30 + [frame("doubtful", 0.5, 1)] * 30 + [frame("other", 0.2, 2)]
    assert [each.name for each in choose_from_stream(frames, 2)] == ["doubtful", "other"]


def labelled(folder, classes="look_up\nhand_raised\n", labels="1 0.5 0.5 0.2 0.4\n"):
    for name in ("images", "labels"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "images/a.b.JPG").touch()
    (folder / "classes.txt").write_bytes(classes.encode())
    (folder / "labels/a.b.txt").write_bytes(labels.encode())
    return read_frames(folder, read_classes(folder))


def test_labels_as_tools_and_editors_save_them(tmp_path):
    (frame,) = labelled(
        tmp_path, "\ufeffLook Up\r\nhand-raised\r\n\r\n", "\ufeff1.0\t5e-1 0.5  0.2 0.4 \r\n\r\n"
    )
    assert (frame.names, frame.boxes.tolist()) == (["hand_raised"], [pytest.approx([0.4, 0.3, 0.6, 0.7])])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"classes": "look_up\nraised_hand\n"}, "classes.txt:2: raised_hand is not a behaviour"),
        ({"classes": ""}, "classes.txt: names no class"),
        ({"labels": "\n2 0.5 0.5 0.1 0.1"}, "a.b.txt:2: class 2 is not in classes.txt"),
        ({"labels": "0 0,5 0,5 0,1 0,1"}, "a.b.txt:1: must be five numbers"),
        ({"labels": "0 410 220 40 50"}, "a.b.txt:1: .*not in pixels"),
        ({"labels": "0 nan 0.5 0.1 0.1"}, "a.b.txt:1: .*from 0 to 1"),
    ],
)
def test_bad_labels_name_the_file_and_the_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        labelled(tmp_path, **files)
