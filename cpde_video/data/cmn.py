"""The Kinetics-100 lists of CMN (Zhu and Yang, ECCV 2018), fetched once from their authors' repository."""

import hashlib
import logging
from pathlib import Path
from urllib.request import urlopen

from cpde_core.errors import CpdeError
from cpde_core.io.cache import cache_entry
from cpde_core.io.files import hash_file, write_file
from cpde_core.io.splits import Split

logger = logging.getLogger(__name__)

URL = "https://raw.githubusercontent.com/ffmpbgrnn/CMN/23b5ef3e6defd4ee93e97131eb3c0b7926481f56/kinetics-100"
SHA256: dict[Split, str] = {
    "train": "d0cbdcaa6fd4a28c8a514e85dd47407a4124ba3d8187aadd0a41c47636d592ae",
    "val": "e3144200327ce31bc5be0e1efb1107c6c7f2912c95eb2457095374b2c22bf74a",
    "test": "9c2351cf070ad7d052f1fb2885e5e4b246da7a38d06cb730bf7473eeb7173d09",
}


def cmn_lists() -> dict[Split, Path]:
    return {split: _fetch(split, checksum) for split, checksum in SHA256.items()}


def _fetch(split: Split, checksum: str) -> Path:
    path, url = cache_entry(f"cmn-{split}", ".list", checksum), f"{URL}/{split}.list"
    if path.is_file() and hash_file(path) == checksum:
        return path
    logger.info("Downloading %s", url)
    remedy = f"Save train.list, val.list and test.list from {URL}/ in a folder, and give data.splits=FOLDER."
    try:
        with urlopen(url, timeout=20) as response:
            content = response.read(10_000_000)
    except OSError as error:
        raise CpdeError(f"Cannot download the CMN lists ({error}). {remedy}") from error
    if hashlib.sha256(content).hexdigest() != checksum:
        raise CpdeError(f"What {url} gave is not the published list. {remedy}")
    write_file(path, content)
    return path
