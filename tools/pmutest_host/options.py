"""Reads options and globs as the kernel does (lib/options.c, lib/glob.c)."""
import re
from fnmatch import fnmatchcase

WORD = re.compile(r'(?:"[^"]*"|[^\s"])+')


def values_of(line: str, name: str) -> list[str]:
    """The items of each list that `line` gives for the option `name`, in order."""
    words = (word.replace('"', "").partition("=") for word in WORD.findall(line))
    return [value for key, _, values in words if key.lower() == name for value in values.split(",")]


def glob_matches(glob: str, name: str) -> bool:
    return fnmatchcase(name.lower(), glob.lower())
