"""The scripts that pip installs, with or without the packages that they need."""

import importlib
import sys


def _run(extra: str) -> int:
    try:
        command = importlib.import_module(f".{extra}._command", __package__)
    except ModuleNotFoundError as error:
        print(f'axismap-{extra}: {error}; run pip install "axismap[{extra}]"', file=sys.stderr)
        return 2
    return int(command.main())


def onnx() -> int:
    return _run("onnx")


def tflite() -> int:
    return _run("tflite")
