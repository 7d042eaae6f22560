"""List or clear the cached frame features, decoded images and lists. CPDE_CACHE sets their folder."""

import argparse

from cpde_cli.command import run
from cpde_core.io.cache import cache_entries, cache_folder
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
    print(f"{'Cleared ' * clear}{sum(megabytes.values()):.1f} MB in {printable(cache_folder())}")


if __name__ == "__main__":
    run(main)
