"""Shared inputs. The backbone is tiny and has random weights, so nothing is downloaded."""

import functools
import json
import os

import huggingface_hub
import pytest
import timm
import torch
from safetensors.torch import save_file

from tests.helpers import (
    QUICK_IMAGE_TRAINING,
    QUICK_VIDEO_TRAINING,
    SPLIT_CLASSES,
    cpde,
    write_class_images,
    write_class_videos,
)

os.environ["HF_HUB_OFFLINE"] = "1"
huggingface_hub.constants.HF_HUB_OFFLINE = True
ALL_CLASSES = [label for labels in SPLIT_CLASSES.values() for label in labels]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CPDE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def make_backbone(tmp_path_factory):
    def make(architecture, size, seed=0):
        folder = tmp_path_factory.mktemp(architecture)
        torch.manual_seed(seed)
        save_file(timm.create_model(architecture).state_dict(), folder / "model.safetensors")
        config = {"architecture": architecture, "pretrained_cfg": {"input_size": [3, size, size]}}
        (folder / "config.json").write_text(json.dumps(config))
        return folder

    return make


@pytest.fixture(scope="session")
def backbone(make_backbone):
    return make_backbone("test_resnet", 64)


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """Class folders, with the lists beside them."""
    root = write_class_videos(tmp_path_factory.mktemp("videos"), ALL_CLASSES, 6)
    for split, labels in SPLIT_CLASSES.items():
        (root / f"{split}.list").write_text("".join(f"{label}/{number}\n" for label in labels for number in range(6)))
    return root


@pytest.fixture(scope="session")
def store(tmp_path_factory, videos):
    folder = tmp_path_factory.mktemp("store")
    assert cpde("extract-frames", f"data.root={videos}", f"data.splits={videos}", f"store={folder}") == 0
    return folder


@pytest.fixture(scope="session")
def video_training(store, backbone):
    return ["experiment=kinetics_cpde", f"store={store}", f"backbone={backbone}", *QUICK_VIDEO_TRAINING]


@pytest.fixture(scope="session")
def video_run(tmp_path_factory, video_training):
    folder = tmp_path_factory.mktemp("video_run")
    assert cpde("train-video", *video_training, "frozen=true", "train.epochs=3", f"out={folder}") == 0
    return folder


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return write_class_videos(tmp_path_factory.mktemp("examples"), ["red", "green", "purple"], 3)


@pytest.fixture(scope="session")
def recognizer_file(tmp_path_factory, examples, backbone):
    path = tmp_path_factory.mktemp("recognizer") / "actions.cpde"
    assert cpde("learn", examples, "-o", path, "--model", backbone) == 0
    return path


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    root = write_class_images(tmp_path_factory.mktemp("images"), ALL_CLASSES, 8)
    for split, labels in SPLIT_CLASSES.items():
        (root / f"{split}.txt").write_text("\n".join(labels))
    return root


@pytest.fixture(scope="session")
def image_training(images):
    return ["experiment=cub_small_cpde", f"data.root={images}", *QUICK_IMAGE_TRAINING]


@pytest.fixture(scope="session")
def image_run(tmp_path_factory, image_training):
    folder = tmp_path_factory.mktemp("image_run")
    assert cpde("train-image", *image_training, f"out={folder}") == 0
    return folder


@pytest.fixture(scope="session")
def corl_training(image_training):
    sizes = ["method.components=8", "method.maps=16", "method.hidden=16"]
    return ["experiment=cub_small_corl", *image_training[1:], *sizes]


@pytest.fixture(scope="session")
def corl_run(tmp_path_factory, corl_training):
    folder = tmp_path_factory.mktemp("corl_run")
    assert cpde("train-image", *corl_training, f"out={folder}") == 0
    return folder


@pytest.fixture(scope="session")
def make_transformer(tmp_path_factory):
    """A tiny random `siglip`, `xclip` or `vjepa2`, with a tokenizer that knows a few words."""
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    sizes = {"hidden_size": 24, "num_hidden_layers": 4, "num_attention_heads": 2}
    tower = sizes | {"intermediate_size": 32}
    text, vision = (
        tower | {"vocab_size": 5, "bos_token_id": 0, "eos_token_id": 2},
        tower | {"image_size": 64, "patch_size": 16},
    )
    mit = {"mit_hidden_size": 16, "mit_intermediate_size": 16, "mit_num_attention_heads": 2, "num_frames": 8}
    configs = {
        "siglip": transformers.SiglipConfig(text_config=text, vision_config=vision),
        "xclip": transformers.XCLIPConfig(
            text_config=text, vision_config=vision | mit, projection_dim=16, prompt_layers=0
        ),
        "vjepa2": transformers.VJEPA2Config(
            crop_size=64, pred_hidden_size=12, pred_num_hidden_layers=1, pred_num_attention_heads=2, **sizes
        ),
    }

    @functools.cache
    def make(family):
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        transformers.AutoModel.from_config(configs[family]).save_pretrained(folder)
        tokenizer = Tokenizer(models.WordLevel({"?": 0, "</s>": 1, "red": 2, "green": 3, "purple": 4}, "?"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.save(str(folder / "tokenizer.json"))
        return folder

    return make
