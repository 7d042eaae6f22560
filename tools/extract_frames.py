"""Decode a few frames of every clip into a store. A second run does only what is new or changed.

cpde extract-frames data.root=VIDEOS data.splits=LISTS|cmn store=STORE [decoder=decord|av] [frames=5]
"""

from cpde_cli.command import run
from cpde_cli.config import config_arguments


def main(arguments: list[str]) -> None:
    config = config_arguments("extract_frames", arguments, __doc__)
    from cpde_video.data.extract import ExtractConfig, extract_frames, summarise

    print(summarise(extract_frames(ExtractConfig.parse(config))))


if __name__ == "__main__":
    run(main)
