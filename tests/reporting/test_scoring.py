"""Scores, against hand-worked cases, scikit-learn and an exhaustive matching."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support

from cpde_cli.scores import describe_clip_scores, describe_footage_scores
from cpde_video.annotations.marks import AnnotatedVideo, Mark
from cpde_video.reporting.scoring.clips import ClipOutcome, score_clips
from cpde_video.reporting.scoring.footage import Errors, score_footage, suggest_threshold
from cpde_video.reporting.scoring.results import Confusion, Suggestion
from cpde_video.reporting.timeline import Segment, Timeline

LABELS = ["a", "b", "c"]


def video(marks, whole=True, name="v.mp4"):
    return AnnotatedVideo(Path(name), tuple(Mark.from_text(*mark) for mark in marks), whole)


def timeline(segments, seconds=100, name="v.mp4"):
    return Timeline(seconds, [Segment(*segment, 1) for segment in segments], Path(name))


def score(marks, segments, whole=True):
    return score_footage([video(marks, whole)], [timeline(segments)], LABELS)


def counts(agreement):
    return agreement.true, agreement.found, agreement.right


def check_against_scikit_learn(true, found, agreements, confusions):
    precision, recall, f1, _ = precision_recall_fscore_support(true, found, labels=LABELS)
    assert np.array([(one.precision, one.recall, one.f1) for one in agreements]) == pytest.approx(
        np.column_stack([precision, recall, f1])
    )
    matrix, names = confusion_matrix(true, found, labels=[*LABELS, ""]), [*LABELS, None]
    expected = {(names[i], names[j]): count for (i, j), count in np.ndenumerate(matrix) if count and i != j}
    assert {(one.true, one.found): one.amount for one in confusions} == expected


@pytest.mark.parametrize("seed", range(5))
def test_clip_scores_agree_with_scikit_learn_and_no_threshold_beats_the_suggestion(seed):
    random = np.random.default_rng(seed)
    true = random.choice([*LABELS, ""], 80)
    best = np.where((true != "") & (random.random(80) < 0.7), true, random.choice(LABELS, 80))
    familiarity = (random.random(80) * np.where(true == "", 0.5, 1)).round(1)
    outcomes = list(map(ClipOutcome, [label or None for label in true.tolist()], best.tolist(), familiarity.tolist()))
    scores = score_clips(outcomes, LABELS, 0.2)

    def answers(threshold):
        return np.where(familiarity < threshold, "", best)

    check_against_scikit_learn(true, answers(0.2), scores.classes.values(), scores.confusions)
    assert scores.accuracy == accuracy_score(true, answers(0.2))
    top = max((true == answers(threshold)).mean() for threshold in np.linspace(0, 1, 41))
    assert scores.suggestion.score == top == (true == answers(scores.suggestion.threshold)).mean()


def test_an_untaught_clip_is_right_when_it_gets_no_label():
    outcomes = [ClipOutcome("A", "a", 0.6), ClipOutcome("z", "b", 0.2)]
    scores = score_clips(outcomes, LABELS, 0.1)
    assert (scores.accuracy, scores.untaught, scores.suggestion) == (0.5, ("z",), Suggestion(0.4, 1))
    assert "50% of 2 clips right" in describe_clip_scores(scores) and "--threshold 0.4," in describe_clip_scores(scores)
    assert json.loads(json.dumps(scores.as_dict()))["confusions"] == [{"true": None, "found": "b", "amount": 1}]
    assert score_clips(outcomes[:1], LABELS, 0.1).suggestion is None


def random_runs(random, seconds):
    edges = [0, *np.sort(random.choice(np.arange(1, seconds), 40, replace=False)).tolist(), seconds]
    labels = random.choice([*LABELS, ""], len(edges) - 1)
    runs = [run for run in zip(edges, edges[1:], labels.tolist(), strict=False) if run[2]]
    return runs, np.repeat(labels, np.diff(edges))


def most_matches(marks, segments, least):
    def fits(a, b):
        return a[2] == b[2] and (min(a[1], b[1]) - max(a[0], b[0])) / (max(a[1], b[1]) - min(a[0], b[0])) >= least

    table = np.array([[fits(mark, segment) for segment in segments] for mark in marks])
    return table[linear_sum_assignment(table, maximize=True)].sum()


@pytest.mark.parametrize("seed", range(10))
def test_footage_scores_agree_with_scikit_learn_and_the_best_matching(seed):
    random = np.random.default_rng(seed)
    marks, true = zip(*(random_runs(random, 200) for _ in "xy"), strict=True)
    segments, found = zip(*(random_runs(random, 200) for _ in "xy"), strict=True)
    truth = [video(runs, name=name) for runs, name in zip(marks, "xy", strict=True)]
    timelines = [timeline(runs, 200, name) for runs, name in zip(segments, "xy", strict=True)]
    scores = score_footage(truth, timelines[::-1], LABELS)
    true, found = np.concatenate(true), np.concatenate(found)
    check_against_scikit_learn(true, found, [one.time for one in scores.classes.values()], scores.confusions)
    assert scores.labelled_time_right == pytest.approx((true == found)[true != ""].mean())
    assert scores.unlabelled_time_right == pytest.approx((true == found)[true == ""].mean())
    for percent, f1 in scores.segment_f1.items():
        right = sum(most_matches(*pair, percent / 100) for pair in zip(marks, segments, strict=True))
        assert f1 == pytest.approx(2 * right / sum(map(len, marks + segments)))


def test_segments_match_one_to_one_and_errors_are_per_video():
    truth = [video([(0, 10, "A"), (20, 30, "a")], name="x"), video([(0, 10, "a")], name="y")]
    timelines = [timeline([(0, 5, "a"), (6, 10, "a"), (28, 30, "a")], name="x"), timeline([], name="y")]
    scores = score_footage(truth, timelines, LABELS)
    assert scores.segment_f1 == {10: 4 / 6, 25: 2 / 6, 50: 2 / 6}
    assert (scores.classes["a"].count_error, scores.classes["a"].seconds_error) == (Errors(0, 1), Errors(-9.5, 9.5))
    assert scores.confusions == (Confusion("a", None, 19),)
    assert json.loads(json.dumps(scores.as_dict()))["classes"]["b"]["time"]["recall"] is None
    assert "segment F1 at 10% overlap" in describe_footage_scores(scores)


def test_unmarked_time_is_scored_only_where_something_is_known_of_it():
    marks = [(0, 10, "a"), (20, 30, "not this"), (40, 50, "not this: b"), (60, 70, "z"), (90, 90, "not this")]
    segments = [(0, 10, "a"), (12, 20.5, "a"), (26, 30, "a"), (40, 45, "a"), (45, 50, "b"), (85, 95, "c")]
    scores = score(marks, segments, whole=False)
    assert [counts(one.segments) for one in scores.classes.values()] == [(1, 2, 1), (0, 1, 0), (0, 1, 0)]
    assert [counts(one.time) for one in scores.classes.values()] == [(10, 14.5, 10), (0, 5, 0), (0, 2, 0)]
    assert (scores.unlabelled_seconds, scores.unknown_seconds, scores.unlabelled_time_right) == (22, 68, 15.5 / 22)
    assert (scores.untaught, scores.classes["a"].count_error) == (("z",), None)


def test_a_point_event_is_found_by_one_segment_near_it():
    scores = score([(10, 10, "a"), (11, 11, "a"), (30, 30, "a"), (50, 50, "a")], [(9, 12, "a"), (30.5, 33, "a")])
    assert counts(scores.classes["a"].segments) == (4, 2, 2) and scores.segment_f1[50] == 4 / 6
    assert (scores.labelled_time_right, scores.classes["a"].seconds_error) == (None, None)
    assert scores.confusions == (Confusion(None, "a", 2),)


def test_overlapping_marks_and_labelling_everything():
    marks = [(0, 10, "a", "one"), (5, 20, "a", "two"), (10, 20, "b")]
    scores = score(marks, [(0, 10, "a"), (10, 20, "b")])
    assert (scores.labelled_time_right, counts(scores.classes["a"].segments)) == (1, (1, 1, 1))
    assert score(marks, [(0, 20, label) for label in LABELS]).labelled_time_right == pytest.approx(0.5)


def test_the_suggested_threshold_is_the_middle_of_the_best():
    def timelines_at(threshold):
        return [timeline([run for run, limit in [((0, 10, "a"), 0.65), ((50, 60, "a"), 0.35)] if threshold < limit])]

    assert suggest_threshold([video([(0, 10, "a")])], timelines_at, LABELS) == Suggestion(0.5, 1)
    assert suggest_threshold([video([(0, 10, "b")])], timelines_at, LABELS) is None
