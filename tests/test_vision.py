from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.demo.camera import aim
from edge.demo.classroom import Renderer
from edge.demo.figure import Figure, Posture, joints, random_look
from edge.vision.crops import Pyramid, crop_to_offset, cut, offset_to_crop
from edge.vision.following import Follower
from edge.vision.hands import with_own_hands
from edge.vision.heads import apart_sizes
from edge.vision.light import unveiled
from edge.vision.names import BEHAVIOURS, KEYPOINTS
from edge.vision.perspective import with_heights
from edge.vision.reading import read_picture_fully
from tests.builders import SIZE_WH, classroom, heads_of, people_at

ROOM = classroom(3, 4)
CAMERA = ROOM.pupils_camera((1280, 720))
POSTURES = {
    "R1C1": (Posture(hand=1), {"look_up", "hand_raised"}),
    "R1C2": (Posture(chin=1), {"look_up"}),
    "R1C4": (Posture(pitch_rad=0.75), {"look_down"}),
    "R2C1": (Posture(yaw_rad=1.2), {"turn"}),
    "R3C3": (Posture(stand=1), {"look_up", "standing"}),
}


def figures(postures=None):
    rng = np.random.default_rng(3)
    return [
        Figure(random_look(rng), (postures or {}).get(seat, posture), ROOM.seats()[seat])
        for seat, (posture, _) in POSTURES.items()
    ]


@pytest.fixture
def renderer():
    return Renderer(ROOM, CAMERA, np.random.default_rng(0))


@pytest.mark.parametrize("size_px", [20, 50, 130])
@pytest.mark.parametrize("offset", [(0, 0), (1.5, -2), (-0.4, 3)])
def test_a_point_lands_in_the_crop_where_the_formula_says(size_px, offset):
    image, head = np.zeros((900, 900, 3), np.uint8), np.array([400.5, 350.5, size_px])
    cv2.circle(
        image,
        tuple((head[:2] + np.multiply(offset, size_px)).astype(int).tolist()),
        size_px // 6,
        (0, 255, 0),
        -1,
    )
    crop = cut(Pyramid(image), head)
    rows, columns = np.nonzero(crop[..., 1] > 128)
    expected_px = offset_to_crop(np.array(offset, float))
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(expected_px, abs=0.7)
    assert crop_to_offset(expected_px) == pytest.approx(offset)


def test_rendered_pupils_are_found_and_read(engines, renderer):
    people = read_picture_fully(engines, renderer.expose(renderer.paint(figures())), 0.5)
    assert len(people) == len(POSTURES)
    for figure, (_, behaviours) in zip(figures(), POSTURES.values(), strict=True):
        head = heads_of(CAMERA, joints(figure).head)
        (row,) = np.flatnonzero(apart_sizes(head, people.heads)[0] < 0.25)
        assert {name for name in BEHAVIOURS if people.chance(name)[row] > 0.5} == behaviours
        shoulder = KEYPOINTS.index("left_shoulder")
        assert people.keypoints[row, shoulder, :2] == pytest.approx(
            CAMERA.project(joints(figure).keypoints())[shoulder, :2], abs=0.3 * head[0, 2]
        )


def test_a_far_row_with_heads_of_16_px_is_found_once_each_and_in_place(engines):
    room = replace(classroom(1, 8), first_row_m=12)
    camera, rng = aim((0, 0, 3), (-2, 8, 1), 94, (1920, 1080)), np.random.default_rng(0)
    row = [Figure(random_look(rng), Posture(), place) for place in room.seats().values()]
    heads = heads_of(camera, [joints(figure).head for figure in row])
    renderer = Renderer(room, camera, rng)
    people = read_picture_fully(engines, renderer.expose(renderer.paint(row)), 0.5)
    assert heads[:, 2].mean() == pytest.approx(16, abs=0.5)
    assert len(people) == len(row)
    assert apart_sizes(heads, people.heads).min(1).max() < 0.3


@pytest.mark.parametrize(("camera_m", "decided"), [(3.2, True), (1.11, False)], ids=["high", "at eye level"])
def test_in_a_lone_picture_a_high_camera_tells_who_stands(camera_m, decided):
    room = classroom(4, 5)
    points_m = [(*place, 1.48 if seat == "R2C3" else 1.11) for seat, place in room.seats().items()]
    people = people_at(heads_of(room.pupils_camera(SIZE_WH, 0, camera_m), points_m), [set()] * 20)
    people.classes[:, BEHAVIOURS.index("standing")] = 0.4
    chances = with_heights(people, SIZE_WH).chance("standing")
    assert np.flatnonzero(chances > 0.6).tolist() == [7] * decided
    assert (np.median(chances) < 0.2) == decided


def test_a_veil_of_light_comes_off_and_a_clear_picture_is_left_alone():
    clear = np.random.default_rng(0).integers(0, 256, (320, 320, 3), np.uint8)
    assert unveiled(clear).image is clear
    veiled = unveiled(clear // 2 + 128).image
    assert (veiled.min(), veiled.max()) == (pytest.approx(54, abs=4), 255)


def test_a_close_up_is_one_person(engines, renderer):
    x, y, size = heads_of(CAMERA, joints(figures()[2]).head)[0].astype(int)
    close = cv2.resize(renderer.paint(figures())[y - size : y + size, x - size : x + size], (900, 900))
    assert len(read_picture_fully(engines, close, 0.5)) == 1


@pytest.mark.parametrize("shape", [(720, 1280), (1, 1), (3, 4000), (4000, 3)])
@pytest.mark.parametrize("spread", [1, 256])
def test_flat_grey_and_noise_of_any_shape_hold_nobody(engines, shape, spread):
    image = np.random.default_rng(0).integers(0, spread, (*shape, 3), np.uint8)
    assert len(read_picture_fully(engines, image, 0.5)) == 0


def test_an_empty_room_holds_nobody(engines, renderer):
    assert len(read_picture_fully(engines, renderer.expose(renderer.paint([])), 0.5)) == 0


def test_only_people_who_moved_are_read_again(engines, renderer):
    follower = Follower(engines)
    follower.look(renderer.expose(renderer.paint(figures())), 0)
    read = follower.read
    people = follower.look(renderer.expose(renderer.paint(figures())), 0.2)
    assert (follower.read, (people.chance("hand_raised") > 0.5).sum()) == (read, 1)
    people = follower.look(renderer.expose(renderer.paint(figures({"R1C4": Posture(hand=1)}))), 0.4)
    assert (follower.read, (people.chance("hand_raised") > 0.5).sum()) == (read + 1, 2)


@pytest.mark.parametrize(
    ("chance", "stands", "raised"), [(0.8, True, False), (0.8, False, True), (0.99, True, True)]
)
def test_a_doubtful_hand_over_someone_who_stands_is_their_arm(chance, stands, raised):
    people = people_at(np.array([[100.0, 200, 40], [190, 60, 50]]), [set(), {"standing" * stands}])
    people.classes[0, BEHAVIOURS.index("hand_raised")] = chance
    people.keypoints[0, :, :2] = (140, 190)
    assert (with_own_hands(people).chance("hand_raised")[0] > 0.5) == raised


@pytest.mark.parametrize(
    ("chances", "own"), [((0.95, 0.6), False), ((0.995, 0.9), False), ((0.9999, 0.98), True)]
)
def test_an_arm_that_two_people_claim_is_the_surer_ones(chances, own):
    people = people_at(np.array([[100.0, 200, 40], [110, 150, 34], [300, 200, 40]]), [set()] * 3)
    people.classes[:, BEHAVIOURS.index("hand_raised")] = (*chances, 0.6)
    people.keypoints[..., 1] = 300
    people.keypoints[:, KEYPOINTS.index("left_elbow"), :2] = [(140, 190), (140, 195), (340, 190)]
    people.keypoints[:, KEYPOINTS.index("left_wrist"), :2] = [(142, 145), (145, 140), (342, 145)]
    assert (with_own_hands(people).chance("hand_raised") > 0.5).tolist() == [True, own, True]
