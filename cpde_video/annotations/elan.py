"""ELAN's .eaf files: tiers of annotations, which point to time slots or to annotations on a parent tier."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.lists import read_text
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark
from cpde_video.data.names import is_video

_Spans = dict[str, tuple[float, float]]  # milliseconds, by annotation


def read_elan(path: Path, tiers: Collection[str], finder: VideoFinder) -> Annotations:
    """Without `tiers`, all are read."""
    text = read_text(path)
    try:
        document = fromstring(text.strip(), forbid_dtd=True)
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError("it has no ANNOTATION_DOCUMENT")
        origins = _origins(document) or {path.stem: 0}
        spans = _spans(document)
    except (ParseError, ValueError, KeyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise CpdeError(f"{path} is damaged, or is not an ELAN file: {cause}.") from error
    name = finder.likeliest(list(origins))
    marks = []
    for tier, annotation, label in _labelled(path, document, tiers):
        if not (span := spans.get(annotation)) or not 0 <= span[0] + origins[name] <= span[1] + origins[name]:
            raise CpdeError(
                f"{path}: {label!r} on the tier {tier.get('TIER_ID')} has no proper times. Align it in ELAN."
            )
        start, end = (round(time + origins[name]) / 1000 for time in span)
        marks.append(Mark.from_text(start, end, label, tier.get("PARTICIPANT")))
    return Annotations(videos=(AnnotatedVideo(finder.find([name])[name], tuple(marks)),))


def _origins(document: Element) -> dict[str, int]:
    """Each name of each linked video, with the millisecond of it at which the annotations' clock starts."""
    origins: dict[str, int] = {}
    for media in document.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        for url in filter(None, (media.get("RELATIVE_MEDIA_URL"), media.get("MEDIA_URL"))):
            if is_video(url) or media.get("MIME_TYPE", "").startswith("video"):
                name = url.removeprefix("file:").removeprefix("//")
                name = name[1:] if name.startswith(("/./", "/../")) else name
                # ELAN leaves spaces as they are, and other programs escape them.
                origins |= dict.fromkeys((name, unquote(name)), int(media.get("TIME_ORIGIN") or 0))
    return origins


def _labelled(path: Path, document: Element, chosen: Collection[str]) -> Iterator[tuple[Element, str, str]]:
    """A tier whose annotations are all blank is named after its action, unless other tiers describe them."""
    tiers = {tier.get("TIER_ID", ""): tier for tier in document.iterfind("TIER")}
    if chosen and set(chosen).isdisjoint(tiers):
        raise CpdeError(f"{path} has no tier called {some_of(chosen)}. It has {some_of(tiers, 20)}.")
    parents = {tier.get("PARENT_REF") for tier in tiers.values() if len(tier)}
    for name, tier in tiers.items():
        if chosen and name not in chosen:
            continue
        values = {
            annotation.get("ANNOTATION_ID", ""): annotation.findtext("ANNOTATION_VALUE", "").strip()
            for annotation in tier.iterfind("ANNOTATION/*")
        }
        if not any(values.values()) and name not in parents and tier.find("ANNOTATION/REF_ANNOTATION") is None:
            values = dict.fromkeys(values, name.strip())
        yield from ((tier, annotation, value) for annotation, value in values.items() if value)


def _spans(document: Element) -> _Spans:
    slots = document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    times: dict[str, float] = {slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"]) for slot in slots}
    tiers = {tier.attrib["TIER_ID"]: tier for tier in document.iterfind("TIER")}
    parents = {name: [tier.attrib["PARENT_REF"]] if tier.get("PARENT_REF") else [] for name, tier in tiers.items()}
    spans: _Spans = {}
    for name in TopologicalSorter(parents).static_order():
        slots_of = {
            annotation.attrib["ANNOTATION_ID"]: (
                annotation.attrib["TIME_SLOT_REF1"],
                annotation.attrib["TIME_SLOT_REF2"],
            )
            for annotation in tiers[name].iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")
        }
        times |= _unaligned_times(dict(slots_of.values()), times)
        spans |= {key: (times[a], times[b]) for key, (a, b) in slots_of.items() if a in times and b in times}
        spans |= _inherited_spans(tiers[name], spans)
    return spans


def _unaligned_times(next_slot: dict[str, str], times: dict[str, float]) -> dict[str, float]:
    """As ELAN shows them: evenly spread between the aligned slots at the ends of their chain of annotations."""
    spread: dict[str, float] = {}
    for first in [slot for slot in next_slot if slot in times]:
        chain = [next_slot.pop(first)]
        while chain[-1] not in times and chain[-1] in next_slot:
            chain.append(next_slot.pop(chain[-1]))
        if chain[-1] in times:
            step = (times[chain[-1]] - times[first]) / len(chain)
            spread |= {slot: times[first] + step * number for number, slot in enumerate(chain[:-1], 1)}
    return spread


def _inherited_spans(tier: Element, spans: _Spans) -> _Spans:
    """Annotations that refer to the same parent share its time equally, each after its `PREVIOUS_ANNOTATION`."""
    families: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for annotation in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
        previous = annotation.get("PREVIOUS_ANNOTATION")
        families[annotation.attrib["ANNOTATION_REF"]][annotation.attrib["ANNOTATION_ID"]] = (
            [previous] if previous else []
        )
    inherited = {}
    for parent, children in families.items():
        if parent in spans:
            start, end = spans[parent]
            step = (end - start) / len(children)
            for number, child in enumerate(TopologicalSorter(children).static_order()):
                inherited[child] = start + step * number, start + step * (number + 1)
    return inherited
