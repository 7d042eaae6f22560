"""Kill extraction, training and `learn` at random moments, and check that going on gives the same result.

python -m benchmarks.kills VIDEOS LISTS [--kills 20] [--model test_resnet.r160_in1k]

Each command is killed `--kills` times with SIGKILL and as often with Ctrl-C. It is started again after each
kill, and whenever it gets to its end, its files are compared with those of an unbroken run and removed.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from safetensors import safe_open

from cpde_core.io.files import hash_file


def fingerprints(folder):
    """Safetensors files order their headers at random, but carry a checksum of their contents."""
    found = {}
    for path in folder.glob("[a-z]*.*"):
        if path.suffix in (".safetensors", ".cpde"):
            with safe_open(path, "numpy") as file:
                found[path.name] = file.metadata()["sha256"]
        elif path.suffix in (".json", ".csv"):
            found[path.name] = hash_file(path)
    return found


def attempt(words, out, stop=None, after_seconds=None):
    """Return whether the command got to its end."""
    environment = os.environ | {"CPDE_CACHE": str(out.with_name("cache"))}
    command = [sys.executable, "-m", "cpde_tools", *map(str, words)]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=environment, start_new_session=True
    )
    try:
        messages = process.communicate(timeout=after_seconds)[1]
        assert process.returncode == 0, messages
    except subprocess.TimeoutExpired:
        # A terminal sends Ctrl-C to the whole group; `kill -9` usually hits the main process alone.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        messages = process.communicate(timeout=60)[1]
    if "Traceback" in messages:
        print(f"a traceback after {stop and stop.name} at {after_seconds} s:\n{messages[-1500:]}", file=sys.stderr)
    # Whatever is there must be whole, or this raises.
    fingerprints(out)
    return process.returncode == 0


def torment(words, out, kills):
    def start_over():
        for folder in (out, out.with_name("cache")):
            shutil.rmtree(folder, ignore_errors=True)

    start_over()
    started = time.perf_counter()
    attempt(words, out)
    seconds, expected, comparisons = time.perf_counter() - started, fingerprints(out), 0
    start_over()
    chance, stops = random.Random(0), [signal.SIGKILL, signal.SIGINT] * kills + [None]
    while stops:
        if not attempt(words, out, stops[0], stops[0] and chance.uniform(0.1, 0.9) * seconds):
            stops.pop(0)
            continue
        assert fingerprints(out) == expected
        comparisons += 1
        if stops[0] is None:
            break
        start_over()
    print(f"{words[0]}: {2 * kills} kills; all {comparisons} finished results equal the unbroken one", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos")
    parser.add_argument("lists")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--model", default="test_resnet.r160_in1k")
    options = parser.parse_args()
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        store, run, learnt = (Path(scratch, name) for name in ("store", "run", "learnt"))
        data = f"data.root={options.videos}", f"data.splits={options.lists}"
        torment(["extract-frames", *data, f"store={store}"], store, options.kills)
        training = "experiment=actions41_cpde", f"backbone={options.model}", "train.epochs=30", "temporal.units=64"
        torment(["train-video", *training, f"store={store}", f"out={run}"], run, options.kills)
        torment(
            ["learn", options.videos, "-o", learnt / "actions.cpde", "--model", options.model], learnt, options.kills
        )


if __name__ == "__main__":
    main()
