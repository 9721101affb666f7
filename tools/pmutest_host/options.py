"""Reads kernel options as the kernel does (lib/options.c)."""
import re

WORD = re.compile(r'(?:"[^"]*"|[^\s"])+')


def values_of(line: str, name: str) -> list[str]:
    """The items of each list that `line` gives for the option `name`, in order."""
    words = (word.replace('"', "").partition("=") for word in WORD.findall(line))
    return [value for key, _, values in words if key.lower() == name for value in values.split(",")]
