"""The `cpde` command. It imports only the command that is asked for."""

import sys
from difflib import get_close_matches
from importlib import import_module

COMMANDS = {
    "demo": "run everything on synthetic clips",
    "studio": "mark, find, review and export actions in a browser",
    "learn": "make a recogniser from a few clips or marks of each action",
    "examples": "list, remove or relabel a recogniser's examples",
    "predict": "label clips",
    "scan": "find the actions in long videos",
    "watch": "find the actions in a camera, a pipe or a stream, as they happen",
    "test": "score a recogniser on clips or footage that it was not taught",
    "explain": "show why a clip got its label",
    "export": "write a recogniser as one ONNX file",
    "extract-frames": "decode a video data set into a frame store",
    "train-video": "train on a frame store",
    "evaluate-video": "measure few-shot accuracy on a frame store",
    "train-image": "train CPDE or CORL on images",
    "evaluate-image": "measure few-shot accuracy on images",
    "ablate": "train, evaluate and tabulate several experiments",
    "analyze": "draw the papers' figures for trained runs",
    "cache": "list or clear what is cached",
}


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help", "help"):
        print("usage: cpde COMMAND ...\n\nFew-shot action recognition. Each command has its own --help.\n")
        print("\n".join(f"  {command:<16}{summary}" for command, summary in COMMANDS.items()))
    elif name == "--version":
        print("cpde", import_module("importlib.metadata").version("cpde"))
    elif name in COMMANDS:
        from cpde_cli.command import run

        # Importing inside `run` keeps an early Ctrl-C as quiet as a late one.
        run(lambda words: import_module(f"cpde_tools.{name.replace('-', '_')}").main(words), arguments)
    else:
        hint = "".join(f" Did you mean `cpde {match}`?" for match in get_close_matches(name, COMMANDS, 1))
        sys.exit(f"error: There is no command {name!r}.{hint} `cpde --help` lists them.")


if __name__ == "__main__":
    main()
