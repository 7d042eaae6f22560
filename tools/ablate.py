"""Train and evaluate several experiments on the same episodes, and print one table. It resumes if broken.

  cpde ablate cub_{cosine,aux,split,cpde} data.root=IMAGES out=DIR [--seeds 0 1 2]
  cpde ablate kinetics_{cosine,aux,cpde} store=STORE out=DIR [--seeds 0 1 2]
  cpde ablate --finished out=DIR [EXPERIMENT...] [split=val] [--format latex]

Other KEY=VALUE overrides go to training or to evaluation, whichever has that key.
"""

import argparse
from pathlib import Path

from cpde_cli.command import run
from cpde_core.errors import CpdeError
from cpde_core.io.files import write_file


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde ablate", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="+", metavar="EXPERIMENT|KEY=VALUE")
    parser.add_argument("--seeds", nargs="+", type=int, help="training seeds (default: 0; with --finished, all)")
    parser.add_argument("--config-dir", type=Path, help="a folder of your own configs, with experiment/*.yaml")
    parser.add_argument("--finished", action="store_true", help="only tabulate the results that out= holds")
    parser.add_argument("--format", default="markdown", choices=["markdown", "latex"], help="(default: markdown)")
    options = parser.parse_intermixed_args(arguments)
    from cpde_cli.ablation import Ablation, finished_measurements
    from cpde_cli.result_table import as_csv, as_table

    experiments = [word for word in options.words if "=" not in word]
    overrides = dict(word.split("=", 1) for word in options.words if "=" in word)
    if "out" not in overrides:
        raise CpdeError("Give out=DIR, the ablation's folder.")
    out = Path(overrides.pop("out")).expanduser()
    if options.finished:
        measurements = finished_measurements(out, experiments, options.seeds, overrides.get("split", "test"))
    else:
        seeds = list(dict.fromkeys(options.seeds or [0]))
        measurements = Ablation(out, overrides, options.config_dir).run(experiments, seeds)
        write_file(out / "ablation.csv", as_csv(measurements))
    print(as_table(measurements, options.format))


if __name__ == "__main__":
    run(main)
