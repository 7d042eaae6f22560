import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from cpde_video import FootageIndex, Segment
from cpde_video.annotations.marks import Mark
from cpde_video.footage.excerpts import excerpted
from cpde_video.footage.held_out import held_out_scores
from cpde_video.footage.marked import MarkedFootage, coverage
from cpde_video.footage.model import FootageModel
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.segmenter import Segmenter, tidied
from cpde_video.footage.takes import Take
from cpde_video.footage.tracks import Track
from cpde_video.footage.viterbi import Viterbi
from tests.footage.scenes import as_events, assert_near, feature_take, index_of, marked

TAUGHT = [(5, 9, "jump"), (15, 30, "wave"), (40, 43, "jump"), (50, 60, "wave"), (70, 74, "jump")]
UNSEEN = [(3, 12, "wave"), (20, 24, "jump"), (26, 30, "jump")]


@pytest.fixture(scope="module")
def scanner():
    return Scanner(FootageModel.fit([marked(80, TAUGHT)]))


def scan(videos, take):
    return as_events(Scanner(FootageModel.fit(videos)).score(index_of(take)).timeline())


@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_beats_every_other_that_keeps_the_shortest_durations(seed):
    random = np.random.default_rng(seed)
    gains, costs, factors, shortest = random.normal(size=(7, 3)), random.random((3, 3)), random.random(7), (2, 3, 1)

    def total(path):
        runs = [(state, len(list(run))) for state, run in itertools.groupby(path)]
        if any(length < shortest[state] for state, length in runs[1:-1]):
            return -np.inf
        switches = [factors[step] * costs[path[step - 1], path[step]] for step in np.flatnonzero(np.diff(path)) + 1]
        return gains[range(7), path].sum() - sum(switches)

    viterbi = Viterbi(Track(actions=("a", "b"), switch_costs=costs.tolist(), shortest_steps=shortest))
    viterbi.push(gains, factors)
    assert viterbi.pop(0) == list(max(itertools.product(range(3), repeat=7), key=total))


def test_a_step_is_covered_by_the_share_that_is_marked():
    marks = [Mark(0.2, 0.5, "a"), Mark(1, 1, "b"), Mark(0, 0.25, None, is_negative=True)]
    assert coverage(marks[:2], "ab", 7).T.tolist() == [pytest.approx([0.2, 1, 0, 0, 0, 0, 0]), [0, 0, 1, 1, 1, 1, 0]]
    assert coverage(marks[2:], "ab", 2).tolist() == [[1, 1], [0, 0]]


def test_states_and_repeats_are_found_but_never_across_a_gap(scanner):
    scored = scanner.score(index_of(feature_take(35, UNSEEN, 1)))
    assert_near(as_events(scored.timeline()), UNSEEN)
    assert sum(end - start for start, end, _ in as_events(scored.timeline(0))) == 35
    assert scored.timeline(1).segments == []
    halves = [feature_take(8, [(0, 8, "wave")], 2, first_step) for first_step in (0, 33)]
    timeline = scanner.score(index_of(*halves)).timeline(bridge_seconds=5)
    assert [segment.end_seconds for segment in timeline.segments] == [8, 16.25]


def test_a_stream_that_keeps_only_its_context_gives_the_files_segments(scanner):
    take, (past, future) = feature_take(36, UNSEEN, 1), scanner.context_steps
    segmenter, found = Segmenter(scanner.tracks[0], scanner.actions, 0.13, lag_steps=8), []
    for start in range(0, len(take), 8):
        kept = slice(max(start - past, 0), start + 8 + future)
        recent = Take(kept.start, take.pooled[kept], take.others[kept], take.signs[kept])
        found += segmenter.push(scanner.evidence(recent, range(start - kept.start, start + 8 - kept.start)))
        if start == 32:
            assert segmenter.ongoing.label == "wave"
    whole = scanner.score(index_of(take)).timeline().segments
    assert [*found, *segmenter.finish()] == [replace(each, score=pytest.approx(each.score, abs=1e-3)) for each in whole]


def test_gaps_are_bridged_and_short_segments_dropped():
    events = [(0, 1, "a", 1), (1.5, 4.5, "a", 0.6), (4.5, 5, "b", 1), (5, 7, "a", 0.7), (9, 9.5, "a", 1)]
    segments = [Segment(*event) for event in events]
    assert tidied(segments, 0, 0) == segments
    assert tidied(segments, 1, 0.5) == [Segment(0, 7, "a", pytest.approx(0.7))]


def test_actions_that_were_marked_at_once_are_found_at_once():
    events = [(5, 25, "wave"), (10, 14, "jump"), (35, 39, "jump"), (45, 60, "wave"), (50, 54, "jump")]
    assert_near(scan([marked(70, events)], feature_take(30, events[:2], 1)), events[:2])


def test_point_events_of_one_action_are_enough():
    events = [(start, start + 1, "nod") for start in range(5, 60, 11)]
    points = [(start + 0.5, start + 0.5, action) for start, _, action in events]
    assert_near(scan([marked(70, events, 0, False, points)], feature_take(30, events[:2], 1)), events[:2])


def test_candidates_are_the_unmarked_occurrences_and_a_refusal_lowers_its_like():
    jumps, nods = ([(start, start + 3, action) for start in range(5, 200, 30)] for action in ("jump", "nod"))
    lookalikes = [(start + 12, end + 12, action) for start, end, _ in nods for action in ("jump", "nod")]
    video = marked(230, jumps + lookalikes, 0, False, jumps[:3])
    refusals = [Mark(start, end, "jump", is_negative=True) for start, end, _ in lookalikes[:4]]
    corrected = replace(video, marks=(*video.marks, *refusals))
    before, after = (Scanner(FootageModel.fit([each])).score(index_of(*each.takes)) for each in (video, corrected))
    best = sorted(
        (each.start_seconds, each.end_seconds, each.label) for each in after.candidates("jump", corrected.marks, 4)
    )
    assert_near(best, jumps[3:], 1)
    steps = slice(4 * lookalikes[0][0], 4 * lookalikes[0][1])
    assert after.evidence[0].scores[steps].mean() < 0.7 * before.evidence[0].scores[steps].mean()


@pytest.mark.parametrize("dead", [(0, 50), (50, 0)])
def test_a_dead_picture_gets_no_segment_unless_it_was_taught(scanner, dead):
    def killed(take):
        return replace(take, signs=torch.tensor(dead).expand(len(take), 2).float())

    take, video = killed(feature_take(35, UNSEEN, 1)), marked(80, TAUGHT)
    assert scanner.score(index_of(take)).timeline().segments == []
    assert_near(scan([replace(video, takes=(killed(video.takes[0]),))], take), UNSEEN)


def test_another_scene_gets_candidates_but_no_segment():
    def in_scene(take, scene):
        looks = torch.zeros(len(take), 700).index_fill(1, torch.tensor(scene), 10)
        return replace(take, pooled=torch.cat([take.pooled.repeat(1, 2), looks + 0.01 * torch.rand_like(looks)], 1))

    torch.manual_seed(0)
    video, take = marked(80, TAUGHT), feature_take(35, UNSEEN, 1)
    scanner = Scanner(FootageModel.fit([replace(video, takes=(in_scene(video.takes[0], [0, 1]),))]))
    here, elsewhere = (scanner.score(index_of(in_scene(take, scene))) for scene in ([0, 1], [2, 3]))
    assert (here.foreign_share, len(here.timeline().segments)) == (0, 3)
    assert (elsewhere.foreign_share, elsewhere.timeline().segments) == (1, []) and elsewhere.candidates("jump")


def test_videos_that_are_not_yet_indexed_change_nothing(scanner):
    waiting = MarkedFootage((), (Mark(1, 2, "nod"),), fully_annotated=True)
    model = FootageModel.fit([waiting, marked(80, TAUGHT)])
    assert torch.equal(model.regression.coefficients, scanner.footage.regression.coefficients)
    assert scanner.score(FootageIndex("video", 0, (0, 0), ())).timeline().segments == []


def test_excerpts_are_bounded_and_still_teach():
    videos = [marked(600, TAUGHT, seed) for seed in range(3)] + [marked(600, [(300, 303, "nod")], 3)]
    kept = excerpted(videos, 2000)
    assert 1000 < sum(map(len, kept)) <= 2000
    events = [*UNSEEN, (40, 43, "nod")]
    assert_near(scan(kept, feature_take(50, events, 9)), events, 1)


def test_held_out_accuracy_leaves_out_whole_videos():
    swapped = [(start, end, {"jump": "wave", "wave": "jump"}[action]) for start, end, action in TAUGHT]
    assert held_out_scores([marked(80, TAUGHT)]) is None
    assert held_out_scores([marked(80, TAUGHT), marked(80, TAUGHT, 1)]).labelled_time_right > 0.9
    assert held_out_scores([marked(80, TAUGHT), marked(80, TAUGHT, 1, marks=swapped)]).labelled_time_right < 0.1
