"""What gets a label at the default threshold: pictures of nothing and frozen frames should not, still actions should.

Needs ffmpeg, which draws the test cards and gives every made-up clip a codec's noise.
"""

import random
import subprocess
import tempfile
from pathlib import Path

from cpde_video import read_frames

TRIALS, WAY, FROZEN_PER_CLASS = 100, 5, 3
BLANKS = {
    "black, white, grey": ["color=black", "color=white", "color=gray"],
    "noise": [
        "color=gray,noise=alls=100:allf=t+u",
        "color=black,noise=alls=30:allf=t",
        "nullsrc,geq=random(1)*255:128:128",
    ],
    "test cards": ["testsrc", "testsrc2", "smptebars", "smptehdbars", "rgbtestsrc", "pal100bars"],
}


def through_a_codec(count, *source, stdin=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        command = [
            "ffmpeg",
            "-v",
            "error",
            *source,
            "-t",
            "2",
            "-pix_fmt",
            "yuv420p",
            "-g",
            "12",
            "-preset",
            "veryfast",
            path,
        ]
        subprocess.run(command, input=stdin, check=True)
        return read_frames(path, count)


def measure(data):
    count = data.store.header.frames

    def drawn(source):
        return through_a_codec(count, "-f", "lavfi", "-i", source, "-s", "320x240")

    def frozen(row):
        jpeg = data.store.read(data.clips[row].digest).jpegs[count // 2]
        return through_a_codec(count, "-i", "-", "-vf", "loop=50:1,crop=iw/2*2:ih/2*2", stdin=jpeg)

    blanks = {name: data.model.embed(data.features_of(sources, drawn)) for name, sources in BLANKS.items()}
    rows = [row for label in data.classes for row in data.rows_of[label][:FROZEN_PER_CLASS]]
    stills = dict(zip(rows, data.features_of(rows, frozen), strict=True))
    yield "shot", *BLANKS, "frozen examples", "true clips", "still actions"
    for shot in (1, 5):
        chance, outcomes = random.Random(0), []
        for _ in range(TRIALS):
            classes = chance.sample(data.classes, WAY)
            # A frozen frame is of the very clip that was taught.
            firsts = {label: chance.choice(data.rows_of[label][:FROZEN_PER_CLASS]) for label in classes}
            orders = {
                label: [firsts[label], *(row for row in data.shuffled(label, chance) if row != firsts[label])]
                for label in classes
            }
            examples = {label: [data.features[row] for row in orders[label][:shot]] for label in classes}
            frozen_examples = data.model.embed(stills[row] for row in firsts.values())
            queries = [*blanks.values(), frozen_examples, data.embeddings[[order[-1] for order in orders.values()]]]
            recognizer = data.teach(examples)
            labelled = [[each.label is not None for each in recognizer.classify(batch)] for batch in queries]
            # One class is taught by a still, and asked about another still of another moment of that clip.
            still_row = firsts[classes[0]]
            moment = data.features_of([still_row], lambda row: data.pixels(row)[[count // 2 + 1] * count])
            with_still = data.teach(examples | {classes[0]: [stills[still_row]]})
            labelled.append([with_still.classify(data.model.embed(moment))[0].label == classes[0]])
            outcomes.append([sum(each) / len(each) for each in labelled])
        yield shot, *(f"{sum(column) / TRIALS:.1%}" for column in zip(*outcomes, strict=True))
