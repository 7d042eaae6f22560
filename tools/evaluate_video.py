"""Measure few-shot accuracy on a frame store, and write DIR/results.json.

cpde evaluate-video model=PRESET|RUN store=STORE out=DIR
    [split=test way=5 shots=[1,5] queries=1 episodes=10000 names=false classifier=logistic]
"""

from cpde_cli.command import run
from cpde_cli.config import config_arguments


def main(arguments: list[str]) -> None:
    config = config_arguments("evaluate_video", arguments, __doc__)
    from cpde_video.experiments.evaluate import EvaluateVideoConfig, evaluate_video

    results = evaluate_video(EvaluateVideoConfig.parse(config))
    results.save()
    print(results.table())


if __name__ == "__main__":
    run(main)
