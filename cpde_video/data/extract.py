"""Video files into a frame store."""

import logging
from collections import Counter
from pathlib import Path

from pydantic import Field, PositiveInt

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.files import hash_values, holds_files, sole_writer, stamp, write_file
from cpde_core.io.folders import normalize_unicode
from cpde_core.io.splits import SPLITS
from cpde_core.reports.progress import progress
from cpde_core.reports.tables import csv_rows, text_table
from cpde_core.settings import DataSettings, Settings
from cpde_video.data.catalogue import CatalogueEntry, build_catalogue
from cpde_video.data.reading import reading_clips
from cpde_video.data.store import FrameStore, MissingClip, StoredClip, StoreHeader
from cpde_video.decoding.frame_folder import frame_files
from cpde_video.decoding.source import MAX_SAMPLED_FRAMES, Decoder, VideoError

logger = logging.getLogger(__name__)

_CLIPS_PER_COMMIT = 32


class ExtractConfig(Settings):
    """See `configs/extract_frames.yaml`."""

    data: DataSettings
    store: Path
    decoder: Decoder
    frames: int = Field(ge=1, le=MAX_SAMPLED_FRAMES)
    short_side: int = Field(ge=16, le=1080)
    workers: PositiveInt | None


def extract_frames(config: ExtractConfig) -> FrameStore:
    """Decode what is new or changed, go on past bad clips, and write the store's index last."""
    entries = build_catalogue(config.data.root, config.data.splits, config.data.seed)
    _check_reusable(config, entries)
    config.store.mkdir(parents=True, exist_ok=True)
    with sole_writer(config.store):
        header = _check_reusable(config, entries)
        if header is None:
            header = StoreHeader(frames=config.frames, short_side=config.short_side)
            write_file(config.store / "store.json", header.dumps())
        store = FrameStore(config.store, header)
        outcomes = _decode_missing(store, [entry.path for entry in entries if entry.path], config)
        clips, missing = [], []
        for entry in entries:
            outcome = outcomes[entry.path] if entry.path else VideoError(entry.name, "not found.")
            common = {"split": entry.split, "label": entry.label, "name": entry.name}
            if isinstance(outcome, VideoError):
                missing.append(MissingClip.model_validate(common | {"reason": normalize_unicode(outcome.reason)}))
            else:
                clips.append(StoredClip.model_validate(common | {"group": entry.group, "digest": outcome}))
        rows = [(clip.split, clip.label, clip.name, clip.reason) for clip in missing]
        write_file(config.store / "missing.csv", csv_rows([("split", "label", "clip", "reason"), *rows]))
        if not clips:
            raise CpdeError(
                f"No clip could be read. {missing[0].name}: {missing[0].reason} See {config.store / 'missing.csv'}."
            )
        _report_changes(header.clips, clips)
        store.header = header.model_copy(update={"clips": clips, "missing": missing})
        write_file(config.store / "store.json", store.header.dumps())
    if missing:
        logger.warning("%d clips are missing or damaged. See %s.", len(missing), config.store / "missing.csv")
    return store


def summarise(store: FrameStore) -> str:
    rows = []
    for split in SPLITS:
        labels = [clip.label for clip in store.header.clips if clip.split == split]
        rows.append((split, len(set(labels)), len(labels), len(store.missing(split))))
    return text_table(("split", "classes", "clips", "missing"), rows)


def _check_reusable(config: ExtractConfig, entries: list[CatalogueEntry]) -> StoreHeader | None:
    header = FrameStore.read_header(config.store)
    if header is None:
        if holds_files(config.store):
            raise CpdeError(f"{config.store} holds other files. Choose a new or empty folder for `store=`.")
    elif (header.frames, header.short_side) != (config.frames, config.short_side):
        raise CpdeError(
            f"{config.store} was made with frames={header.frames} short_side={header.short_side}. "
            "Use those settings, or a new `store=`."
        )
    elif header.clips and {clip.name for clip in header.clips}.isdisjoint(entry.name for entry in entries):
        raise CpdeError(f"{config.store} holds another data set, or other lists' clips. Use a new `store=`.")
    return header


def _decode_missing(store: FrameStore, paths: list[Path], config: ExtractConfig) -> dict[Path, str | VideoError]:
    """Each file's digest in the store, or why it has none."""
    keys = {path: _source_key(path) for path in paths}
    outcomes: dict[Path, str | VideoError] = {
        path: digest.decode() for path, key in keys.items() if (digest := store.blobs.get(key))
    }
    to_do = [path for path in keys if path not in outcomes]
    logger.info("Decoding %d clips; %d are in the store already.", len(to_do), len(outcomes))
    unsaved: dict[str, bytes] = {}
    with reading_clips(to_do, config.frames, config.decoder, config.short_side, config.workers) as clips:
        for path, clip in zip(to_do, progress(clips, "Extracting", "clips", total=len(to_do)), strict=True):
            if isinstance(clip, VideoError):
                outcomes[path] = clip
                continue
            outcomes[path] = digest = clip.digest()
            unsaved |= {digest: clip.pack(), keys[path]: digest.encode()}
            if len(unsaved) >= 2 * _CLIPS_PER_COMMIT:
                store.blobs.update(unsaved)
                unsaved = {}
    store.blobs.update(unsaved)
    return outcomes


def _source_key(path: Path) -> str:
    files = frame_files(path) if path.is_dir() else [path]
    return "source:" + hash_values(path.resolve(), [stamp(file) for file in files if file.exists()])


def _report_changes(before: list[StoredClip], after: list[StoredClip]) -> None:
    earlier_split = {clip.label: clip.split for clip in before}
    if moved := {clip.label for clip in after if earlier_split.get(clip.label, clip.split) != clip.split}:
        logger.warning("The splits have changed for %s. Earlier results no longer compare.", some_of(sorted(moved)))
    splits_of_digest = Counter(digest for digest, _ in {(clip.digest, clip.split) for clip in after})
    if copies := [f"{clip.name} ({clip.split})" for clip in after if splits_of_digest[clip.digest] > 1]:
        logger.warning("The same clip is in two splits: %s. Training leaves its copies out.", some_of(copies))
