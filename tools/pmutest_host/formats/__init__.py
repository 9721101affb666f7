"""One module for each output format, with `render`, `render_fleet` and `render_diff`."""
import argparse
import importlib
from types import ModuleType


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("summary", "junit", "json", "html"),
                        default="summary", help="what to print (default: summary)")


def load(name: str) -> ModuleType:
    return importlib.import_module(f".{name}", __package__)
