import os
import pickle

import numpy as np
import pytest
from PIL import Image

from cpde_core import CpdeError
from cpde_core.io.pictures import read_picture
from cpde_image.data.array import decode_images
from cpde_image.data.catalogue import ImageDataSettings, build_catalogue, standard_split
from tests.helpers import write_class_images

SIZES = {
    "cub": [100, 50, 50],
    "miniimagenet": [64, 16, 20],
    "tieredimagenet": [351, 97, 160],
    "cifar_fs": [64, 16, 20],
    "fc100": [60, 20, 20],
}


def catalogue(root, standard=None, splits=None, seed=0):
    return build_catalogue(ImageDataSettings(root=root, splits=splits and str(splits), seed=seed, standard=standard))


def classes(found):
    return {split: sorted({entry.label for entry in entries}) for split, entries in found.items()}


@pytest.mark.parametrize("standard", SIZES)
def test_standard_splits_of_class_folders(tmp_path, standard):
    expected = {split: sorted(names) for split, names in standard_split(standard).items()}
    for name in (name for names in expected.values() for name in names):
        (tmp_path / "images" / name).mkdir(parents=True)
        (tmp_path / "images" / name / "a.JPEG").touch()
    assert classes(catalogue(tmp_path, standard)) == expected
    assert [len(names) for names in expected.values()] == SIZES[standard]


def test_cubs_split_follows_the_class_numbers():
    remainders = [{int(name[:3]) % 4 for name in names} for names in standard_split("cub").values()]
    assert remainders == [{1, 3}, {2}, {0}]


@pytest.mark.parametrize("root", [".", "CUB_200_2011", "CUB_200_2011/images"])
def test_cub_is_cropped_to_its_boxes(tmp_path, root):
    folder = tmp_path / "CUB_200_2011"
    (folder / "images/001.Bird").mkdir(parents=True)
    picture = Image.new("RGB", (40, 30))
    picture.paste("red", (10, 5, 40, 25))
    picture.save(folder / "images/001.Bird/a.png")
    (folder / "images.txt").write_text("7 001.Bird/a.png\n")
    (folder / "bounding_boxes.txt").write_text("7 10.0 5.0 33.0 20.0\n")
    (tmp_path / "train.txt").write_text("001.Bird")
    [entry] = catalogue(tmp_path / root, splits=tmp_path)["train"]
    assert entry.read().getcolors() == [(30 * 20, (255, 0, 0))]


def test_flat_miniimagenet_with_tables(tmp_path):
    write_class_images(tmp_path, ["images"], 3)
    (tmp_path / "train.csv").write_text("filename,label\n0.png,n01\n1.png,n02\n")
    (tmp_path / "test.csv").write_bytes("\ufeffLabel;Filename\r\nn03;2.png\r\n".encode())
    assert classes(catalogue(tmp_path, "miniimagenet")) == {"train": ["n01", "n02"], "test": ["n03"]}


@pytest.mark.parametrize(("standard", "protocol"), [("cifar_fs", 3), ("fc100", 4), ("fc100", 5)])
def test_cifar_is_read_as_torchvision_downloads_it(tmp_path, standard, protocol):
    names = sorted(name for part in standard_split(standard).values() for name in part)
    pixels = np.random.default_rng(0).integers(256, size=(100, 3072), dtype=np.uint8)
    part = {
        b"filenames": [b"a.png"] * 100,
        b"fine_labels": list(range(100)),
        b"coarse_labels": [1] * 100,
        b"data": pixels,
    }
    (tmp_path / "cifar-100-python").mkdir()
    for name, content in {"meta": {"fine_label_names": names}, "train": part, "test": part}.items():
        (tmp_path / "cifar-100-python" / name).write_bytes(pickle.dumps(content, protocol))
    found = catalogue(tmp_path, standard)
    assert classes(found) == {split: sorted(part) for split, part in standard_split(standard).items()}
    entry = found["test"][-1]
    assert np.array_equal(entry.read(), pixels[names.index(entry.label)].reshape(3, 32, 32).transpose(1, 2, 0))


def test_cifar_files_run_no_code_and_damage_is_named(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    whole = pickle.dumps({"fine_label_names": ["a"], "fine_labels": [0], "data": np.zeros(3072, np.uint8)})
    for content in (pickle.dumps(MakesFolder()), whole[:-100], b"", b"text", pickle.dumps([1])):
        for name in ("meta", "train", "test"):
            (tmp_path / name).write_bytes(content)
        with pytest.raises(CpdeError, match="is damaged"):
            catalogue(tmp_path)
    assert not (tmp_path / "made").exists()


def test_own_folders_with_lists_split_folders_or_neither(tmp_path):
    names = [f"class_{number:02}" for number in range(14)]
    root = write_class_images(tmp_path / "plain", names, 1)
    assert [len(part) for part in classes(catalogue(root)).values()] == [4, 5, 5]
    assert [len(part) for part in classes(catalogue(root, "halves")).values()] == [7, 7]
    assert classes(catalogue(root)) != classes(catalogue(root, seed=1))
    (root / "train.txt").write_bytes("\ufeffClass 01 \r\n\r\nclass_02;\r\n".encode())
    assert classes(catalogue(root)) == {"train": names[1:3]}
    for text, message in (("class_02", "share the classes"), ("zebra", "no images.*zebra")):
        (root / "test.txt").write_text(text)
        with pytest.raises(CpdeError, match=message):
            catalogue(root)
    for split in ("train", "val", "test"):
        write_class_images(tmp_path / "divided" / split, [f"{split} class"], 1)
    assert classes(catalogue(tmp_path / "divided"))["val"] == ["val class"]


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "looks"),
    [
        ("L", 100, "png", (100, 100, 100)),
        ("I;16", 100 * 256, "png", (100, 100, 100)),
        ("CMYK", (0, 255, 255, 0), "jpg", (255, 0, 0)),
        ("RGBA", (255, 0, 0, 0), "png", (255, 255, 255)),
        ("LA", (0, 128), "png", (127, 127, 127)),
    ],
)
def test_pictures_load_as_they_look(tmp_path, mode, colour, suffix, looks):
    Image.new(mode, (8, 8), colour).save(tmp_path / f"a.{suffix}")
    assert read_picture(tmp_path / f"a.{suffix}").getpixel((4, 4)) == pytest.approx(looks, abs=2)


def test_exif_rotation_is_applied(tmp_path):
    picture, exif = Image.new("RGB", (32, 16)), Image.Exif()
    picture.paste("white", (0, 0, 16, 16))
    exif[0x0112] = 6
    picture.save(tmp_path / "a.jpg", exif=exif)
    upright = read_picture(tmp_path / "a.jpg")
    assert upright.size == (16, 32) and upright.getpixel((8, 4))[0] > 240 > 15 > upright.getpixel((8, 28))[0]


def test_a_damaged_image_is_named_and_a_changed_one_is_decoded_again(tmp_path):
    write_class_images(tmp_path, "abc", 3)
    entries = catalogue(tmp_path)["train"]
    entries[1].path.write_bytes(entries[1].path.read_bytes()[:60])
    array = decode_images(entries, 16)
    assert len(array.labels) == 2 and str(entries[1].path) in array.damaged[0]
    assert np.array_equal(array.pixels()[1], entries[2].read().resize((16, 16)))
    Image.new("RGB", (5, 5), "blue").save(entries[1].path)
    assert (decode_images(entries, 16).pixels()[1] == (0, 0, 255)).all()
