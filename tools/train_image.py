"""Train CPDE or CORL on images. The same command resumes a broken run.

cpde train-image experiment=cub_cpde data.root=IMAGES [data.splits=LISTS] out=RUN
"""

from cpde_cli.command import run
from cpde_cli.config import config_arguments


def main(arguments: list[str]) -> None:
    config = config_arguments("train_image", arguments, __doc__)
    from cpde_image.experiments.train import TrainImageConfig, train_image

    train_image(TrainImageConfig.parse(config))


if __name__ == "__main__":
    run(main)
