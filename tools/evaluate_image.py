"""Measure few-shot accuracy on images, and write DIR/results.json.

cpde evaluate-image model=RUN data.root=IMAGES [data.splits=LISTS] out=DIR
    [split=test way=5 shots=[1,5] queries=15 episodes=10000 classifier=logistic top_k=1]
"""

from cpde_cli.command import run
from cpde_cli.config import config_arguments


def main(arguments: list[str]) -> None:
    config = config_arguments("evaluate_image", arguments, __doc__)
    from cpde_image.experiments.evaluate import EvaluateImageConfig, evaluate_image

    results = evaluate_image(EvaluateImageConfig.parse(config))
    results.save()
    print(results.table())


if __name__ == "__main__":
    run(main)
