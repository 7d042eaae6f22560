"""Train and evaluate several experiments on the same episodes, and print one table. It resumes if broken.

  cpde ablate cub_{cosine,aux,split,cpde} data.root=IMAGES out=DIR [--seeds 0 1 2]
  cpde ablate kinetics_{cosine,aux,cpde} store=STORE out=DIR [--seeds 0 1 2]

Other KEY=VALUE overrides go to training or to evaluation, whichever has that key.
"""

import argparse
from pathlib import Path

from cpde_cli.command import run


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde ablate", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="+", metavar="EXPERIMENT|KEY=VALUE")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--config-dir", type=Path, help="a folder of your own configs, with experiment/*.yaml")
    options = parser.parse_intermixed_args(arguments)
    from cpde_cli.ablation import Ablation

    experiments = [word for word in options.words if "=" not in word]
    overrides = dict(word.split("=", 1) for word in options.words if "=" in word)
    print(Ablation(overrides, options.config_dir).run(experiments, options.seeds))


if __name__ == "__main__":
    run(main)
