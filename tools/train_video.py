"""Train a video model on a frame store. The same command resumes a broken run.

cpde train-video experiment=kinetics_cpde store=STORE out=RUN [frozen=true] [hardware.devices=4]
"""

from cpde_cli.command import run
from cpde_cli.config import config_arguments


def main(arguments: list[str]) -> None:
    config = config_arguments("train_video", arguments, __doc__)
    from cpde_video.experiments.train import TrainVideoConfig, train_video

    train_video(TrainVideoConfig.parse(config))


if __name__ == "__main__":
    run(main)
