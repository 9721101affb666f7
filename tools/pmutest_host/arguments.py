"""Arguments that several subcommands share."""
import argparse

ARCH_NAMES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64",
              "riscv64": "riscv64", "riscv": "riscv64"}


def architecture(word: str) -> str:
    if word not in ARCH_NAMES:
        raise argparse.ArgumentTypeError(f"{word!r} is none of {', '.join(ARCH_NAMES)}")
    return ARCH_NAMES[word]


def seconds(word: str) -> float:
    if not 0 <= float(word) <= 1e9:
        raise ValueError(word)
    return float(word)


def positive(word: str) -> int:
    if not 0 < int(word) < 1 << 31:
        raise ValueError(word)
    return int(word)


def add_machine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arch", type=architecture, metavar="x86_64|aarch64|riscv64",
                        help="the guest's architecture; amd64 and arm64 work too")
    parser.add_argument("--qemu", metavar="BINARY", help="the QEMU to use, or a wrapper of it")
    parser.add_argument("--kernel", metavar="FILE", help="another build of the kernel")


def add_xfail(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--xfail", metavar="FILE", action="append", default=[],
                        help="expected failures: on each line a test glob and its reason")
    parser.add_argument("--strict-xfail", action="store_true",
                        help="make an unexpected pass a failure")


def add_following(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(saves_log=True)
    parser.add_argument("--log", metavar="FILE", help="also save the report here, as it arrives")
    parser.add_argument("--summary", action="store_true",
                        help="end with a summary in a pipe too, as on a terminal")
    parser.add_argument("--timeout", type=seconds, default=0, metavar="SECONDS",
                        help="give up after this long in all (default: no limit)")
    parser.add_argument("--idle-timeout", type=seconds, default=60, metavar="SECONDS",
                        help="give up when the report stalls this long (default: 60; 0: never)")
