"""Turns the event names in an event= option into the raw codes that the kernel takes."""
import re

from .libpfm import encode

NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|\d+")


def translate(options: list[str], arch: str) -> tuple[list[str], dict[str, str]]:
    """Returns the options with codes for names, and each name's code."""
    codes: dict[str, str] = {}

    def code_of(name: str) -> str:
        if not name or NUMBER.fullmatch(name):
            return name
        return codes.setdefault(name, hex(encode(name, arch)))

    def rewrite(match: re.Match[str]) -> str:
        return "event=" + ",".join(map(code_of, match[1].strip('"').split(",")))

    return [re.sub(r"(?i)(?<!\S)event=(\S+)", rewrite, option) for option in options], codes
