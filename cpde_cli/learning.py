"""What `cpde learn` does around teaching: keeping the earlier file safe, and reporting on the examples."""

import logging
from collections import Counter
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.fewshot.evidence import name_trust
from cpde_core.io.files import keep_copy
from cpde_core.reports.tables import text_table
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.recognition.storage import StoredRecognizer

logger = logging.getLogger(__name__)


def earlier_examples(path: Path) -> set[str]:
    """The digests of what `path` knows. Anything there but a recogniser is not ours to overwrite."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return set()
    try:
        return {example.record.digest for example in StoredRecognizer.load(path).examples}
    except CpdeError as error:
        raise CpdeError(f"{error} It is left as it is; choose another -o.") from error


def save_safely(recognizer: ActionRecognizer, path: Path, earlier: set[str], thumbnails: bool) -> None:
    """A recogniser may be the only copy of its examples, so one that would lose some is kept beside the new."""
    if dropped := earlier - {example.record.digest for example in recognizer.examples}:
        backup = keep_copy(path, lambda number: f"{path.name}.{number}.bak")
        logger.warning(
            "%d earlier examples are not among the new ones. The earlier file is now %s.",
            len(dropped),
            backup,
        )
    recognizer.save(path, thumbnails=thumbnails)


def describe(recognizer: ActionRecognizer) -> str:
    """Leave-one-out accuracy, and the classes that get confused."""
    taught, classes = recognizer.taught, recognizer.classes
    targets, scores = taught.held_out(recognizer.classifier)
    outcomes = Counter(zip(targets.tolist(), scores.argmax(1).tolist(), strict=True))
    columns: dict[str, list[object]] = {"class": list(classes), "clips": taught.one_hot.sum(0).int().tolist()}
    if len(targets):
        numbers = range(len(classes))
        columns["right when held out"] = [outcomes[each, each] if each in targets else "" for each in numbers]
        columns["confused with"] = [
            some_of(
                f"{classes[taken]} ({count})"
                for (true, taken), count in outcomes.most_common()
                if true == each != taken
            )
            for each in numbers
        ]
        right = sum(outcomes[each, each] for each in numbers)
        summary = f"Leave-one-out accuracy: {100 * right / len(targets):.1f}% ({right} of {len(targets)} clips)."
    else:
        summary = "With one clip a class, accuracy cannot be estimated. Add a second to see it."
    if taught.name_vectors is not None:
        cosines = taught.embeddings[:, : taught.name_vectors.shape[1]] @ taught.name_vectors.T
        columns["name trusted"] = [f"{trust:.0%}" for trust in name_trust(cosines[None], taught.one_hot)[0]]
    return f"{text_table(list(columns), zip(*columns.values(), strict=True))}\n\n{summary}"
