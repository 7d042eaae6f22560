"""Which images make up each split of a data set."""

import logging
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from omegaconf import OmegaConf

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import class_names_on_path, normalize_unicode, walk
from cpde_core.io.lists import Row, find_lists, read_lines, read_table
from cpde_core.io.pictures import is_picture
from cpde_core.io.splits import SPLITS, Split, check_disjoint, class_key, split_classes
from cpde_core.settings import DataSettings
from cpde_image.data.cifar import find_cifar, list_cifar
from cpde_image.data.cub import read_boxes
from cpde_image.data.entry import ImageEntry

logger = logging.getLogger(__name__)

Catalogue = dict[Split, list[ImageEntry]]
ClassSplit = Mapping[Split, Sequence[str]]

# Folders that divide a data set rather than name a class.
_DIVISION = re.compile("images|splits|train|val|test")


class ImageDataSettings(DataSettings):
    standard: Literal["cub", "miniimagenet", "tieredimagenet", "cifar_fs", "fc100", "halves"] | None


def standard_split(name: str) -> ClassSplit:
    splits = OmegaConf.load(Path(__file__).with_name("standard_splits.yaml"))
    return {split: OmegaConf.select(splits, f"{name}.{split}").split() for split in SPLITS}


def build_catalogue(data: ImageDataSettings, remembered: ClassSplit | None = None) -> Catalogue:
    """The split is the first there is of: `data.splits`, the one `remembered` by a run, lists beside the
    images, `data.standard`, folders named train, val and test, and a seeded one."""
    entries = _list_images(data.root)
    by_class: dict[str, list[ImageEntry]] = defaultdict(list)
    for entry in entries:
        by_class[entry.label].append(entry)
    if not data.splits and remembered and all(name in by_class for names in remembered.values() for name in names):
        return _select(remembered, by_class, data.root)
    if data.splits:
        lists = find_lists(Path(data.splits))
    else:
        lists = {} if data.standard == "halves" else _lists_beside(data.root)
    tables = {split: read_table(path, {"filename", "label"}.issubset) for split, path in lists.items()}
    if any(tables.values()):
        return _from_tables(tables, entries)
    if lists:
        return _select({split: list(read_lines(path).values()) for split, path in lists.items()}, by_class, data.root)
    return _select(_default_split(data, by_class), by_class, data.root)


def _list_images(root: Path) -> list[ImageEntry]:
    """An image outside any class folder has an empty label."""
    if cifar := find_cifar(root):
        return list_cifar(cifar)
    boxes, entries = read_boxes(root), []
    for folder, _, files in walk(root):
        *_, label = "", *class_names_on_path(folder, root, _DIVISION)
        paths = (folder / name for name in files)
        entries += [ImageEntry(label, path, boxes.get(f"{label}/{path.name}")) for path in paths if is_picture(path)]
    if not entries:
        raise CpdeError(f"There are no images under {root}.")
    return entries


def _lists_beside(root: Path) -> dict[Split, Path]:
    places = [root, root / "splits"]
    if root.name == "images":
        places += [root.parent, root.parent / "splits"]
    for folder in places:
        candidates = ((split, folder / f"{split}{suffix}") for split in SPLITS for suffix in (".csv", ".txt"))
        if found := {split: path for split, path in candidates if path.is_file()}:
            logger.info("Using the split lists in %s.", folder)
            return found
    return {}


def _default_split(data: ImageDataSettings, by_class: dict[str, list[ImageEntry]]) -> ClassSplit:
    names = sorted(filter(None, by_class))
    if data.standard == "halves":
        logger.info("The paper's split into halves is not public. Using one drawn with data.seed=%d.", data.seed)
        random.Random(data.seed).shuffle(names)
        return {"train": names[: len(names) // 2], "test": names[len(names) // 2 :]}
    if data.standard:
        return standard_split(data.standard)
    places = {name: {part for entry in by_class[name] for part in entry.path.parts[-3:-2]} for name in names}
    if names and all(len(place) == 1 and place <= set(SPLITS) for place in places.values()):
        return {split: [name for name in names if split in places[name]] for split in SPLITS}
    return split_classes(names, data.seed)


def _select(classes: ClassSplit, by_class: dict[str, list[ImageEntry]], root: Path) -> Catalogue:
    check_disjoint(classes)
    folders = defaultdict(list)
    for name in by_class:
        folders[class_key(name)].append(name)
    catalogue: Catalogue = {}
    for split, names in classes.items():
        if absent := [name for name in names if class_key(name) not in folders]:
            raise CpdeError(
                f"{len(absent)} of the {len(names)} {split} classes have no images under {root}: {some_of(absent)}. "
                "Check data.root and data.splits; for your own data without lists, give data.standard=null."
            )
        present = sorted({folder for name in names for folder in folders[class_key(name)]})
        catalogue[split] = [entry for name in present for entry in by_class[name]]
    return catalogue


def _from_tables(tables: Mapping[Split, list[Row] | None], entries: list[ImageEntry]) -> Catalogue:
    """miniImageNet's `filename,label` tables."""
    by_name: dict[str, list[ImageEntry]] = defaultdict(list)
    for entry in entries:
        by_name[normalize_unicode(entry.path.name)].append(entry)
    catalogue: Catalogue = {}
    first_row: dict[Path, Row] = {}
    for split, rows in tables.items():
        if not rows:
            raise CpdeError(f"The {split} list needs `filename` and `label` columns and some rows, as the others have.")
        catalogue[split] = []
        for row in rows:
            name, label = row.cells["filename"].replace("\\", "/"), row.cells["label"]
            found = by_name[name.rpartition("/")[2]]
            found = [entry for entry in found if entry.label == label] or found
            if len(found) != 1 or not label:
                raise CpdeError(f"{row.place} needs a label and one image named {name!r}; there are {len(found)}.")
            first = first_row.setdefault(found[0].path, row)
            if first.cells["label"] != label:
                raise CpdeError(f"{name} is in two classes: see {first.place} and {row.place}.")
            if first is row:
                catalogue[split].append(ImageEntry(label, found[0].path, found[0].box))
    check_disjoint({split: [row.cells["label"] for row in rows or []] for split, rows in tables.items()})
    return catalogue
