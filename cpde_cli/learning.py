"""What `cpde learn` and `cpde examples` print."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cpde_cli.scores import percent
from cpde_core.errors import some_of
from cpde_core.reports.tables import text_table
from cpde_video.annotations.marks import NOT_THIS
from cpde_video.footage.marked import marked_actions
from cpde_video.recognition.examples import classes_of
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.reporting.scoring.footage import CLASS_OVERLAP_PERCENT


def describe_teaching(recognizer: ActionRecognizer) -> str:
    """Marks of one video would flatter one another as clips, so only whole clips are left out one by one."""
    knowledge, parts = recognizer.knowledge, []
    clips = tuple(example for example in knowledge.examples if not example.origin)
    if not knowledge.footage_model:
        parts.append(describe_classes(recognizer))
    elif classes_of(clips):
        parts.append(
            describe_classes(ActionRecognizer(recognizer.model, replace(knowledge, examples=clips, background=())))
        )
    parts += [describe_footage(recognizer)] if recognizer.knowledge.footage_model else []
    return "\n\n".join(parts)


def describe_footage(recognizer: ActionRecognizer) -> str:
    """What was marked, and how much of it is found when its video is left out."""
    videos = [video.footage for video in recognizer.knowledge.videos]
    actions = marked_actions(videos)
    spans = [[video.spans(action) for video in videos] for action in actions]
    columns: dict[str, Sequence[object]] = {
        "action": actions,
        "marks": [sum(map(len, own)) for own in spans],
        "seconds": [f"{sum(end - start for each in own for start, end in each):.0f}" for own in spans],
        "videos": [sum(map(bool, own)) for own in spans],
    }
    notes = ["To see how well it does, mark a second video: moments of one video are too alike to test one another."]
    is_complete = all(video.fully_annotated for video in videos)
    if scores := recognizer.held_out_footage():
        held_out = [scores.classes[action].segments for action in actions]
        columns["found when held out"] = [each.right for each in held_out]
        notes = [f"Leaving out whole videos, {percent(scores.labelled_time_right)} of the marked time is right."]
        # Where unmarked time is unknown, hardly any segment can be false, and both figures would flatter.
        if is_complete:
            columns["false"] = [each.found - each.right for each in held_out]
            notes.append(f"The segment F1 is {percent(scores.segment_f1[CLASS_OVERLAP_PERCENT])}.")
    if not is_complete:
        notes.append(
            "Unmarked time is unknown, so false segments cannot be counted, and from a few marks there are many.\n"
            'Mark some of them "not this", or, if every occurrence is marked, give --fully-annotated.'
        )
    return "\n".join([text_table(list(columns), zip(*columns.values(), strict=True)), "", *notes])


def describe_classes(recognizer: ActionRecognizer) -> str:
    """Leave-one-out accuracy, and the classes that get confused."""
    support_set = recognizer.clip_classifier.support_set
    counts = support_set.one_hot.sum(0).int().tolist()
    classes, numbers = [*recognizer.classes, NOT_THIS][: len(counts)], range(len(counts))
    columns: dict[str, list[object]] = {"class": list(classes), "clips": counts}
    targets, scores = support_set.held_out()
    if len(classes) == 1:
        summary = f'With one class, accuracy cannot be estimated. Add clips in a folder named "{NOT_THIS}" to see it.'
    elif not len(targets):
        summary = "With one clip a class, accuracy cannot be estimated. Add a second to see it."
    else:
        outcomes = Counter(zip(targets.tolist(), scores.argmax(1).tolist(), strict=True))
        mistakes = [
            (true, f"{classes[taken]} ({count})") for (true, taken), count in outcomes.most_common() if true != taken
        ]
        columns["right when held out"] = [outcomes[each, each] if each in targets else "" for each in numbers]
        columns["confused with"] = [some_of(text for true, text in mistakes if true == each) for each in numbers]
        right = sum(outcomes[each, each] for each in numbers)
        summary = f"Leave-one-out accuracy: {100 * right / len(targets):.1f}% ({right} of {len(targets)} clips)."
    if (trust := support_set.name_trust()) is not None:
        columns["name trusted"] = [
            "" if name == NOT_THIS else f"{each:.0%}" for name, each in zip(classes, trust, strict=True)
        ]
    return f"{text_table(list(columns), zip(*columns.values(), strict=True))}\n\n{summary}"


def list_examples(recognizer: ActionRecognizer) -> str:
    rows = [
        (number, example.label or NOT_THIS, example.name, "" if example.seconds is None else f"{example.seconds:.1f}")
        for number, example in enumerate(recognizer.examples, 1)
    ]
    return text_table(("number", "label", "name", "seconds"), rows)
