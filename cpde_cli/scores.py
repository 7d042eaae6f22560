"""What `cpde test` prints: scores as short tables in plain words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cpde_core.errors import some_of
from cpde_core.reports.tables import text_table
from cpde_core.reports.text import printable
from cpde_video.reporting.scoring.clips import ClipScores
from cpde_video.reporting.scoring.footage import CLASS_OVERLAP_PERCENT, ClassScores, Errors, FootageScores
from cpde_video.reporting.scoring.results import Confusion, Suggestion

if TYPE_CHECKING:
    from cpde_video.recognition.testing import Assessment

MAX_CONFUSIONS = 8

_NONE = "(none of these)"
_RECALL_AND_PRECISION = "Recall is the share of the truth that was found; precision, of what was found that is true."


def describe_assessment(assessment: "Assessment") -> str:
    clips, footage = assessment.clips, assessment.footage
    unmarked = "Unmarked time counts as none of the actions. If the marks are not complete, give --partly-annotated."
    return _paragraphs(
        describe_clip_scores(clips) if clips else "",
        describe_footage_scores(footage, assessment.footage_suggestion) if footage else "",
        unmarked if footage and footage.unknown_seconds < 1 <= footage.unlabelled_seconds else "",
    )


def describe_clip_scores(scores: ClipScores) -> str:
    classes = {**scores.classes, _NONE: scores.none} if scores.none.true else scores.classes
    rows = [(label, one.true, percent(one.recall), percent(one.precision)) for label, one in classes.items()]
    advice = 'For a suggested threshold, test on taught actions together with clips in a folder named "not this".'
    if best := scores.suggestion:
        advice = f"Suggested: --threshold {best.threshold:.3g}, which gets {best.score:.0%} of these clips right."
    return _paragraphs(
        f"{scores.accuracy:.0%} of {_counted(scores.clips, 'clip')} right, at the threshold {scores.threshold:g}.",
        _untaught(scores.untaught),
        text_table(("action", "clips", "recall", "precision"), rows),
        _RECALL_AND_PRECISION,
        _confusions(scores.confusions, "clips", digits=0),
        advice,
    )


def describe_footage_scores(scores: FootageScores, suggestion: Suggestion | None = None) -> str:
    labelled, unlabelled = _duration(scores.labelled_seconds), _duration(scores.unlabelled_seconds)
    overall = [
        (f"labelled time that is right (of {labelled})", percent(scores.labelled_time_right)),
        (f"unlabelled time left unlabelled (of {unlabelled})", percent(scores.unlabelled_time_right)),
    ]
    overall += [(f"segment F1 at {overlap}% overlap", percent(f1)) for overlap, f1 in scores.segment_f1.items()]
    header = ("action", "marked", "found", "false", "recall", "precision", "time recall", "time precision")
    unknown = f"{_duration(scores.unknown_seconds)} is not scored, as the marks do not say what it holds."
    advice = ""
    if suggestion:
        advice = f"Suggested: --threshold {suggestion.threshold:g}, for a mean segment F1 of {suggestion.score:.0%}."
    return _paragraphs(
        text_table((_counted(scores.videos, "video"), "score"), overall),
        unknown if scores.unknown_seconds >= 1 else "",
        _untaught(scores.untaught),
        text_table(header, [(label, *_class_cells(one)) for label, one in scores.classes.items()]),
        f"A mark is found if a segment overlaps it by {CLASS_OVERLAP_PERCENT}% of their union.",
        _RECALL_AND_PRECISION,
        _errors(scores.classes),
        _confusions(scores.confusions, "seconds", digits=1),
        advice,
    )


def _class_cells(scores: ClassScores) -> list[object]:
    segments, time = scores.segments, scores.time
    shares = segments.recall, segments.precision, time.recall, time.precision
    return [segments.true, segments.right, segments.found - segments.right, *map(percent, shares)]


def _errors(classes: dict[str, ClassScores]) -> str:
    rows = [(label, *_error_cells(one.count_error), *_error_cells(one.seconds_error)) for label, one in classes.items()]
    if not any(one.count_error for one in classes.values()):
        return ""
    return text_table(("mean error a video", "count off by", "bias", "seconds off by", "bias"), rows)


def _error_cells(errors: Errors | None) -> tuple[str, str]:
    return (f"{errors.mean_absolute:.1f}", f"{errors.mean:+z.1f}") if errors else ("-", "-")


def _confusions(confusions: Sequence[Confusion], unit: str, digits: int) -> str:
    largest = [one for one in confusions[:MAX_CONFUSIONS] if round(one.amount, digits)]
    rows = [(one.true or _NONE, one.found or _NONE, f"{one.amount:.{digits}f}") for one in largest]
    return text_table(("truly", "taken for", unit), rows) if rows else ""


def _untaught(labels: Sequence[str]) -> str:
    return printable(f"Not taught, so counted as none of these: {some_of(labels)}.") if labels else ""


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
