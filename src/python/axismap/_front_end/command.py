"""Options, errors and exit statuses."""

import argparse
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from .. import __version__
from .check import BASE_GIGABYTES, SECONDS, Different, Unchecked


class Parser(argparse.ArgumentParser):
    """Starts with the options that every such command has."""

    def __init__(self, prog: str, description: str, suffix: str) -> None:
        super().__init__(prog=prog, description=description)
        add = self.add_argument
        add("source", type=Path, metavar=f"IN{suffix}")
        add("result", type=Path, metavar=f"OUT{suffix}")
        add("--json", action="store_true", help="print the report as JSON")
        add("--version", action="version", version=f"%(prog)s {__version__}")
        self.add_pairs("input", "x=NHWC", "take an input in another layout")
        self.add_pairs("output", "y=NHWC", "give an output in another layout")
        add(
            "--max-rank",
            type=int,
            metavar="N",
            help="the highest rank of a new shape (6, but 4 in a quantised .tflite model)",
        )
        add = self.add_argument_group("checking").add_argument
        add("--check", action="store_true", help="run both models, and write only if they agree")
        add("--feed", type=Path, metavar="INPUTS.npz", help="check on these inputs of the original")
        memory = f"the memory of each run; by default {BASE_GIGABYTES}, and more for large files"
        add("--check-memory", type=positive, metavar="GB", help=memory)
        time = f"the time of each run; by default {SECONDS}"
        add("--check-time", type=positive, default=SECONDS, metavar="SECONDS", help=time)

    def add_pairs(self, name: str, example: str, text: str) -> None:
        """An option that may be repeated, for pairs() to read."""
        self.add_argument(f"--{name}", action="append", default=[], metavar=example, help=text)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see --help")


def positive(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise ValueError(text)  # argparse words the message
    return float(text)


def pairs(option: str, texts: Sequence[str], example: str) -> dict[str, str]:
    """Reads NAME=VALUE. The values must be numbers if the example's is."""
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value or (example[-1].isdecimal() and not value.isdecimal()):
            raise ValueError(f'--{option} takes a pair such as {example}, not "{text}"')
        if found.setdefault(name, value) != value:
            raise ValueError(f'--{option} is given twice for "{name}"')
    return found


def main(
    parser: Parser, run: Callable[[argparse.Namespace], None], arguments: Sequence[str] | None
) -> int:
    """The status is 1 if --check finds a difference, and 2 for any other failure."""
    # Raising SystemExit lets the temporary files be removed.
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        run(parser.parse_args(arguments))
        return 0
    except Different as error:
        status, problem = 1, f"{error}, so nothing was written"
    except Unchecked as error:
        status, problem = 2, f"the result could not be checked, so nothing was written: {error}"
    except (ImportError, MemoryError, OSError, ValueError) as error:
        status, problem = 2, str(error) or "out of memory"
    print(f"{parser.prog}: {' '.join(problem.split())}", file=sys.stderr)
    return status
