"""List or clear the cached features of clips and footage, decoded images and lists.

CPDE_CACHE sets their folder, and CPDE_CACHE_GB its size limit, past which what was used longest ago is dropped.
"""

import argparse

from cpde_cli.command import run
from cpde_core.io.cache import cache_entries, cache_folder, cache_limit
from cpde_core.reports.tables import text_table
from cpde_core.reports.text import printable


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde cache", description=__doc__)
    parser.add_argument("action", nargs="?", default="list", choices=["list", "clear"])
    clear = parser.parse_args(arguments).action == "clear"
    megabytes = {path: path.stat().st_size / 1e6 for path in cache_entries()}
    if clear:
        for path in megabytes:
            path.unlink()
    elif megabytes:
        print(
            text_table(("entry", "MB"), [(path.name, f"{size:.1f}") for path, size in megabytes.items()]),
            end="\n\n",
        )
    total = f"{sum(megabytes.values()):.1f} MB in {printable(cache_folder())}"
    print(f"Cleared {total}" if clear else f"{total}, with a limit of {cache_limit() / 1e9:g} GB")


if __name__ == "__main__":
    run(main)
