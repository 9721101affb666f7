"""Small pieces of wording, and colour."""
import os
from typing import Sequence, TextIO

COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def printable(text: str) -> str:
    """Spells out control characters, so that a file name or a reason cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 6) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def paint(stream: TextIO, colour: str, text: str) -> str:
    if not colour or not is_terminal(stream) or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{COLOURS[colour]}m{text}\x1b[0m"


def verdict_colour(verdict: str) -> str:
    return {"PASS": "green", "MODEL-PASS": "cyan", "NO-PMU": "yellow"}.get(verdict, "red")


def result_line(stream: TextIO, verdict: str, text: str) -> str:
    return f"Result: {paint(stream, verdict_colour(verdict), verdict)}: {printable(text)}"
