import shutil

import huggingface_hub
import pytest
import timm
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from cpde_core import CpdeError
from cpde_video import list_models
from cpde_video.backbones.networks import load_backbone
from cpde_video.backbones.weights import Weights
from cpde_video.features.class_names import as_words, text_features
from cpde_video.features.constants import load_constants
from cpde_video.features.heads import LstmHead, ResidualHead, StatisticsHead, TemporalSettings
from cpde_video.features.heatmaps import TracedFrames
from cpde_video.features.model import load_model


@pytest.fixture(scope="module")
def tiny_siglip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("siglip")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.SiglipConfig(text_config=sizes | {"vocab_size": 4}, vision_config=sizes | {"image_size": 64})
    transformers.SiglipModel(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "</s>": 1, "wave": 2, "sit": 3}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return Weights(folder)


def test_statistics_by_hand():
    head = StatisticsHead(2)
    head.change_centre += torch.tensor([0.5, 0.0])
    [embedding] = head(torch.tensor([[[2.0, 0.0], [0.0, 3.0], [0.0, 5.0]]]))
    looks, change, slope = (
        torch.tensor([1.0, 2.0]) / 5**0.5,
        torch.tensor([0.0, 0.4]),
        torch.tensor([-1.0, 1.0]) / 2**0.5,
    )
    assert torch.allclose(embedding, torch.cat([looks / 1.16**0.5, change / 1.16**0.5, slope]), atol=1e-3)


def test_playing_backwards_flips_the_order_channels_alone():
    torch.manual_seed(0)
    head, features = StatisticsHead(6), torch.randn(3, 5, 6)
    head.change_centre += 0.1
    assert torch.allclose(head(features.flip(1)), head(features) * torch.tensor([1] * 12 + [-1] * 6), atol=1e-5)


@pytest.mark.parametrize("frames", [1, 5])
def test_a_still_clip_has_no_order(frames):
    assert StatisticsHead(4)(torch.rand(1, 1, 4).expand(1, frames, 4))[0, -4:].abs().max() < 1e-4


def test_the_residual_head_starts_as_the_preset():
    features = torch.randn(2, 5, 6)
    assert torch.equal(ResidualHead(6, TemporalSettings(kind="residual"))(features), StatisticsHead(6)(features))


def test_the_lstms_shares_add_up_to_its_read_out():
    features = torch.randn(2, 5, 6)
    for readout, expected in (("mean", lambda states: states.mean(1)), ("last", lambda states: states[:, -1])):
        head = LstmHead(6, TemporalSettings(kind="lstm", units=4, readout=readout))
        assert torch.allclose(head(features), expected(head.lstm(features)[0]), atol=1e-6)


def test_every_preset_ships_constants_that_fit_its_head():
    for preset, channels in zip(list_models(), (2048, 384, 768), strict=True):
        shapes = {name: value.shape for name, value in load_constants(preset).items() if name != "text_centre"}
        assert shapes == {f"head.{name}": value.shape for name, value in StatisticsHead(channels).state_dict().items()}


def test_inference_matches_timm(backbone):
    ours, frames = load_backbone(Weights(backbone)), 255 * torch.rand(2, 3, 64, 64)
    for norm in ours.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(norm.weight), torch.nn.init.normal_(norm.running_mean)
    reference = timm.create_model("test_resnet", num_classes=0).eval()
    reference.load_state_dict(ours.network.state_dict())
    expected = reference((frames / 255 - 0.5) / 0.5)
    assert torch.allclose(ours.for_inference(torch.device("cpu"), torch.float32)(frames), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "size", "side"), [("test_resnet", 64, 2), ("test_vit", 160, 10), (None, 64, 4)]
)
def test_heatmaps_have_a_value_for_each_place_of_the_frames_that_matter(
    make_backbone, tiny_siglip, architecture, size, side
):
    backbone = load_backbone(Weights(make_backbone(architecture, size)) if architecture else tiny_siglip).eval()
    traced = TracedFrames(backbone, 255 * torch.rand(3, 3, size, size))
    heat = traced.heatmap(traced.features[1] @ torch.rand(backbone.channels))
    assert heat.shape == (3, side, side)
    assert heat.flatten(1).any(1).tolist() == [False, True, False]


def test_a_convolutional_channels_heatmap_is_its_feature_map(backbone):
    network, frames = load_backbone(Weights(backbone)).eval(), 255 * torch.rand(1, 3, 64, 64)
    traced, maps = TracedFrames(network, frames), network.network.forward_features((frames / 255 - 0.5) / 0.5)
    channel = traced.features[0].argmax()
    assert torch.allclose(traced.heatmap(traced.features[0, channel]), maps[:, channel] / 4, atol=1e-5)


def test_names_are_read_as_words(tiny_siglip):
    assert [as_words(name) for name in ("003.Brush_hair", "BrushHair", "brush (hair)")] == ["brush hair"] * 3
    wave, also_wave, sit = text_features(tiny_siglip, ["wave", "01_Wave", "sit"])
    assert torch.equal(wave, also_wave) and not torch.equal(wave, sit)


def test_absent_unknown_damaged_and_pickled_weights_get_clear_messages(tmp_path, monkeypatch, backbone):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(CpdeError, match="not on this machine and cannot be downloaded"):
        load_model("dinov2")
    with pytest.raises(CpdeError, match="Give a preset"):
        load_model("dino")
    folder = shutil.copytree(backbone, tmp_path / "weights")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CpdeError, match="damaged"):
        load_backbone(Weights(folder))
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(CpdeError, match="never loaded"):
        load_model(folder)
