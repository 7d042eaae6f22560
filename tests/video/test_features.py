import threading

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from cpde_core import CpdeError, split_views
from cpde_core.fewshot.views import Weighting
from cpde_core.io.tensor_files import load_tensors, under
from cpde_video.backbones.base import Layout
from cpde_video.backbones.presets import PRESETS
from cpde_video.decoding.frames import Frames
from cpde_video.features.constants import FOLDER, ConstantsHeader
from cpde_video.features.crop import brighten, motion_box
from cpde_video.features.heads.lstm import LstmHead
from cpde_video.features.heads.mean import MeanHead
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.heads.residual import ResidualHead
from cpde_video.features.heads.statistics import StatisticsHead
from cpde_video.features.lanes import in_lanes
from cpde_video.features.preprocessing import Preprocessing
from cpde_video.features.region import Region

LAYOUT = Layout(6, moved=4, rise=3)
EVERY_VIEW = Recipe(views=Recipe().views | {"change": Weighting(), "rise": Weighting()})


def views_of(head, features):
    return split_views(head(features), head.views)


def scene(height, width, x, y, side=40, seed=0):
    """A textured square that slides to the right by half its side, in a still picture with sensor noise."""
    random = np.random.default_rng(seed)
    frames = random.integers(60, 120, (height, width, 3)) + random.integers(-3, 4, (8, height, width, 1))
    for number, frame in enumerate(frames):
        left = x + number * side // 16
        frame[y : y + side, left : left + side] = 255 * (np.arange(side) // 2 % 2)[:, None, None] // 2 + 128
    return frames.astype(np.uint8)


def test_statistics_by_hand():
    head = StatisticsHead(
        Layout(2),
        3,
        EVERY_VIEW.model_copy(
            update={
                "views": Recipe().views | {"change": Weighting()},
                "dynamics_floor": 0,
                "order_floor": 1e-6,
                "order_terms": 1,
            }
        ),
    )
    head.change_centre += torch.tensor([0.5, 0.0])
    found = views_of(head, torch.tensor([[[2.0, 0.0, 0.1], [0.0, 3.0, 0.2], [0.0, 5.0, 0.6]]]))
    expected = {
        "appearance": torch.tensor([1.0, 2.0]) / 5**0.5,
        "dynamics": torch.tensor([2.0, -2.0, -1.0, 1.0, -1.0, 1.0, 0.0, 0.0]) / 12**0.5,
        "order": torch.tensor([-1.0, 1.0]) / 2**0.5,
        "change": torch.tensor([0.0, 1.0]),
        "motion": torch.tensor([0.3]),
    }
    assert all(torch.allclose(found[name][0], values, atol=1e-4) for name, values in expected.items())


def test_dynamics_ignores_the_scene_and_the_order_of_frames():
    torch.manual_seed(0)
    head = StatisticsHead(Layout(6), 5, Recipe(unit_frames=False, dynamics_floor=0))
    features = torch.randn(1, 5, 7)
    ours, elsewhere = (
        views_of(head, each)["dynamics"] for each in (features, features[:, [3, 0, 4, 1, 2]] + torch.randn(7))
    )
    assert head.views[1].products(ours, elsewhere).item() == pytest.approx(1, abs=1e-5)


def test_playing_backwards_flips_the_odd_terms_of_order():
    torch.manual_seed(0)
    head, features = StatisticsHead(LAYOUT, 5, EVERY_VIEW), torch.randn(3, 5, LAYOUT.channels)
    forwards, backwards = views_of(head, features), views_of(head, features.flip(1))
    assert torch.allclose(
        backwards["order"], forwards["order"] * torch.tensor([-1, 1, -1]).repeat_interleave(10), atol=1e-5
    )
    assert torch.allclose(backwards["appearance"], forwards["appearance"], atol=1e-5)


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_still_clips_have_no_order_and_compare_by_their_looks(frames):
    head = StatisticsHead(Layout(6), frames, Recipe())
    found = views_of(head, torch.rand(2, 1, 7).expand(2, frames, 7))
    assert found["order"].abs().max() < 1e-4
    looks = found["appearance"] @ found["appearance"].T
    assert torch.allclose(head.views[1].products(found["dynamics"], found["dynamics"]), looks, atol=1e-4)


def test_the_residual_head_starts_as_the_preset():
    features = torch.randn(2, 5, LAYOUT.channels)
    assert torch.equal(
        ResidualHead(LAYOUT, 5, EVERY_VIEW, 8)(features), StatisticsHead(LAYOUT, 5, EVERY_VIEW)(features)
    )


@pytest.mark.parametrize(
    "head",
    [MeanHead(LAYOUT), LstmHead(LAYOUT, 4, "mean"), LstmHead(LAYOUT, 4, "last"), StatisticsHead(LAYOUT, 5, EVERY_VIEW)],
)
@torch.no_grad()
def test_the_frames_contributions_add_up(head):
    features = torch.randn(5, LAYOUT.channels)
    [embedding] = head(features[None])
    weights = torch.randn_like(embedding)
    assert float(head.frame_contributions(features, weights).sum()) == pytest.approx(
        float(embedding @ weights), abs=1e-4
    )


def test_the_lstm_stays_in_float32_under_autocast():
    head, features = LstmHead(LAYOUT, 4, "last"), torch.randn(2, 5, LAYOUT.channels)
    with torch.autocast("cpu", torch.bfloat16):
        found = head(features)
    assert torch.equal(found, head.lstm(features[..., :6])[0][:, -1])


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_ships_constants_that_fit_its_head(name):
    layout = {"xclip": Layout(768, 768, 768), "vjepa2": Layout(1024), "siglip": Layout(768), "dinov2": Layout(384)}
    header, tensors = load_tensors(FOLDER / f"{name}.safetensors", ConstantsHeader)
    head = StatisticsHead(layout.get(name, Layout(2048)), 8, header.recipe)
    assert not head.load_state_dict(under("head.", tensors), strict=False).unexpected_keys and head.centre.any()
    assert (header.recipe.names is not None) == ("text_centre" in tensors) == PRESETS[name].has_text


@pytest.mark.parametrize("seed", range(6))
def test_the_crop_holds_what_moves_wherever_it_is(seed):
    random = np.random.default_rng(seed)
    height, width = [(120, 480), (480, 120), (270, 480)][seed % 3]
    x, y = (0, 0) if seed == 0 else (random.integers(width - 60), random.integers(height - 40))
    left, top, right, bottom = motion_box(torch.from_numpy(scene(height, width, x, y, seed=seed))).tolist()
    assert 0 <= left <= x + 2 and x + 55 <= right <= width and 0 <= top <= y and y + 40 <= bottom <= height
    assert (right - left) * (bottom - top) < height * width / 4


def test_the_whole_frame_is_used_when_all_or_nothing_moves():
    noise = torch.randint(256, (8, 9, 16, 3), dtype=torch.uint8).repeat_interleave(10, 1).repeat_interleave(10, 2)
    for frames in (noise, noise[:1].expand_as(noise)):
        assert motion_box(frames).tolist() == pytest.approx([0, 0, 160, 90], abs=12)


def test_a_small_subject_in_a_large_frame_is_cropped_before_it_is_shrunk():
    preprocessing = Preprocessing(frames=8)
    inputs = preprocessing.inputs(preprocessing.shrink(Frames(list(scene(1080, 1920, 1700, 900, side=120)))), 224)
    # Its stripes of two pixels would be grey after shrinking 1080 to 256.
    assert inputs[4, 0, 90:130, 112].diff().abs().mean() > 30


def test_only_dark_clips_are_brightened():
    picture = F.interpolate(torch.rand(1, 3, 4, 4), 64)
    assert torch.equal(brighten(255 * picture), 255 * picture)
    assert torch.allclose(brighten(60 * picture), 0.8 * 255 * picture / picture.max(), atol=0.1)


def test_a_region_is_in_pixels_or_shares_and_follows_a_change_of_resolution():
    drawn = Region.of("100, 50,200,100").model_copy(update={"drawn_on": (640, 360)})
    assert [drawn.box(*size) for size in ((640, 360), (1280, 720), (250, 360))] == [
        (100, 50, 300, 150),
        (200, 100, 600, 300),
        (100, 50, 250, 150),
    ]
    assert Region.of((0.5, 0, 0.5, 1)).box(640, 360) == (320, 0, 640, 360)
    for wrong in ("1,2,3", "a,b,c,d", "0,0,-5,5", 7, (0, 0, float("nan"), 1)):
        with pytest.raises(CpdeError, match="X,Y,W,H"):
            Region.of(wrong)


def test_lanes_keep_the_order_and_leave_other_threads_alone():
    def threads_of_a_new_thread(_):
        found = []
        other = threading.Thread(target=lambda: found.append(torch.get_num_threads()))
        other.start(), other.join()
        return torch.get_num_threads(), found[0]

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert list(in_lanes(threads_of_a_new_thread, range(4), 4)) == [(1, 2)] * 4
        assert list(in_lanes(str, range(9), 9)) == list("012345678") and torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
