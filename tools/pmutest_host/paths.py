"""Where the kernels and data files are, in a checkout and when installed."""
import os

TOOLS = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
INSTALLED = os.path.exists(os.path.join(TOOLS, "VERSION"))
ROOT = TOOLS if INSTALLED else os.path.dirname(TOOLS)
IMAGES = os.path.join(ROOT, "images" if INSTALLED else "build")
KNOWN_FAULTS = os.path.join(TOOLS, "known-faults")


def version() -> str:
    with open(os.path.join(ROOT, "VERSION"), encoding="ascii") as file:
        return file.read().strip()


def own_name() -> str:
    """How to spell this command in advice, so that it can be pasted."""
    if INSTALLED:
        return "pmutest"
    return "tools/pmutest" if os.path.realpath(".") == ROOT else os.path.join(TOOLS, "pmutest")
