import errno
import json
import shutil
import subprocess
import sys

import huggingface_hub
import pytest
import timm
import torch
import transformers

from cpde_core import CpdeError
from cpde_video.backbones.base import IMAGENET_MEAN, IMAGENET_STD
from cpde_video.backbones.motion import grey_levels, motion_level, rise
from cpde_video.backbones.presets import PRESETS
from cpde_video.backbones.registry import find_backbone
from cpde_video.backbones.tracing import TracedFrames
from cpde_video.features.class_names import as_words, text_features
from cpde_video.features.factory import load_model


def normalized(clips):
    return (clips / 255 - torch.tensor(IMAGENET_MEAN)[:, None, None]) / torch.tensor(IMAGENET_STD)[:, None, None]


def test_inference_matches_timm(backbone):
    ours, frames = find_backbone(str(backbone)).load(2), 255 * torch.rand(2, 3, 64, 64)
    for norm in ours.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(norm.weight), torch.nn.init.normal_(norm.running_mean)
    reference = timm.create_model("test_resnet", num_classes=0).eval()
    reference.load_state_dict(ours.network.state_dict())
    found = ours.for_inference(torch.device("cpu"), torch.float32)(frames[None])[0, :, :-1]
    assert torch.allclose(found, reference((frames / 255 - 0.5) / 0.5), atol=1e-4)


def test_xclip_matches_transformers(make_transformer):
    folder, clips = make_transformer("xclip"), 255 * torch.rand(2, 8, 3, 64, 64)
    backbone, reference = find_backbone(str(folder)), transformers.XCLIPModel.from_pretrained(folder)
    pooled = backbone.layout.split(backbone.load(8).eval()(clips)).pooled
    expected = reference.vision_model(normalized(clips).flatten(0, 1)).pooler_output
    assert torch.allclose(pooled.flatten(0, 1), expected, atol=1e-4)


def test_siglip_takes_tuned_weights_under_their_earlier_names(make_transformer):
    network = find_backbone(str(make_transformer("siglip"))).load(1)
    network.load_state_dict(
        {
            name.replace("network.", "network.vision_model."): 0 * value + 7
            for name, value in network.state_dict().items()
        }
    )
    assert all((weight == 7).all() for weight in network.parameters())


def test_vjepa2_matches_transformers(make_transformer):
    folder, clips = make_transformer("vjepa2"), 255 * torch.rand(1, 4, 3, 64, 64)
    tokens = transformers.VJEPA2Model.from_pretrained(folder).get_vision_features(normalized(clips))[0]
    found = find_backbone(str(folder)).load(4).eval()(clips)[0, :, :-1]
    assert torch.allclose(found, tokens.view(2, 16, -1).mean(1)[[0, 0, 1, 1]], atol=1e-4)


@pytest.mark.parametrize("family", ["xclip", "vjepa2", "siglip"])
@pytest.mark.parametrize("frames", [1, 5])
def test_a_family_knows_its_shape_and_a_clip_ignores_its_batch(make_transformer, family, frames):
    backbone = find_backbone(str(make_transformer(family)))
    network, clips = backbone.load(frames).eval(), 255 * torch.rand(2, frames, 3, backbone.size, backbone.size)
    assert network(clips).shape == (2, frames, backbone.layout.channels)
    assert torch.allclose(network(clips)[1], network(clips[1:])[0], atol=1e-4)
    traced = TracedFrames(network, clips[0])
    heat = traced.heatmap(traced.features[:, 0].sum())
    assert heat.shape == (frames, 4, 4) and heat.any()


@pytest.mark.parametrize(
    ("architecture", "size", "side"),
    [
        ("test_resnet", 64, 2),
        ("test_convnext", 64, 2),
        ("test_vit", 160, 10),
        ("eva02_tiny_patch14_224", 224, 16),
        ("xcit_nano_12_p16_224", 64, 4),
        ("pit_ti_224", 224, 7),
    ],
)
def test_heatmaps_have_a_value_for_each_place_of_the_frames_that_matter(make_backbone, architecture, size, side):
    backbone = find_backbone(str(make_backbone(architecture, size)))
    traced = TracedFrames(backbone.load(2).eval(), 255 * torch.rand(2, 3, size, size))
    heat = traced.heatmap(traced.features[1, :-1] @ torch.rand(backbone.layout.pooled))
    assert heat.shape == (2, side, side)
    assert not heat[0].any() and heat[1].std() > 1e-3 * heat[1].abs().max() > 0


def test_a_convolutional_channels_heatmap_is_its_feature_map(backbone):
    network, frames = find_backbone(str(backbone)).load(1).eval(), 255 * torch.rand(1, 3, 64, 64)
    traced, maps = TracedFrames(network, frames), network.network.forward_features((frames / 255 - 0.5) / 0.5)
    channel = traced.features[0].argmax()
    assert torch.allclose(traced.heatmap(traced.features[0, channel]), maps[:, channel] / 4, atol=1e-5)


def test_rise_tells_up_from_down_and_ignores_sideways():
    falling = torch.eye(4)[None, :, :, None, None].expand(1, 4, 4, 4, 1)
    down, up, across = (rise(each.flatten(2, 3)).sum() for each in (falling, falling.flip(1), falling.transpose(2, 3)))
    assert down > 0 and up == -down and across == 0


def test_flicker_is_no_motion():
    still = 100 * torch.rand(1, 1, 3, 64, 64).repeat(1, 4, 1, 1, 1)
    flickering, moving = still + 20 * torch.arange(4).view(1, 4, 1, 1, 1), still.clone()
    moving[:, 2, :, :20, :20] = 255
    assert motion_level(grey_levels(flickering)).max() < 1e-5 < 0.1 < motion_level(grey_levels(moving)).min()


@pytest.mark.parametrize("family", ["xclip", "siglip"])
def test_names_are_read_as_words(make_transformer, family):
    assert [as_words(name) for name in ("003.Brush_hair", "BrushHair", "brush (hair)")] == ["brush hair"] * 3
    red, also_red, green = text_features(find_backbone(str(make_transformer(family))), ["red", "01_Red", "green"])
    assert torch.equal(red, also_red) and not torch.equal(red, green)


def test_absent_unknown_damaged_and_pickled_weights_get_clear_messages(tmp_path, monkeypatch, backbone):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(CpdeError, match="not on this machine, and cannot be downloaded"):
        load_model("dinov2")
    with pytest.raises(CpdeError, match="Give a preset"):
        load_model("dino")
    folder = shutil.copytree(backbone, tmp_path / "weights")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CpdeError, match="damaged"):
        find_backbone(str(folder)).load(1)
    for config, message in (({"model_type": "bert"}, "none of the families"), ({"model_type": "xclip"}, "incomplete")):
        (folder / "config.json").write_text(json.dumps(config))
        with pytest.raises(CpdeError, match=message):
            load_model(folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(CpdeError, match="never loaded"):
        load_model(folder)


def test_a_preset_is_pinned_and_an_unwritable_cache_is_no_missing_network(tmp_path, monkeypatch):
    def refuse(repository, file, revision):
        assert revision == PRESETS["dinov2"].revision
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(CpdeError, match=r"cannot be saved in .*Read-only.*HF_HUB_CACHE"):
        load_model("dinov2")


def test_a_download_sends_no_telemetry_even_after_the_hub_was_imported(tmp_path):
    program = """
import huggingface_hub as hub, huggingface_hub.utils
from cpde_video.backbones.hub import download
before = hub.utils.build_hf_headers()["user-agent"]
hub.get_hf_file_metadata = lambda url: print(before, "|", hub.utils.build_hf_headers()["user-agent"])
hub.hf_hub_download = lambda *_, **__: "weights/file"
download("some/model", has_text=False)
"""
    environment = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    assert ["torch/" in agent for agent in done.stdout.split("|")] == [True, False]
