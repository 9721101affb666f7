"""Picks the subcommand, and imports only that one."""
import argparse
import importlib
import io
import os
import sys

from . import paths
from .errors import Error, UsageError
from .text import printable

COMMANDS = {
    "run": "boot the kernel in QEMU and stream its report",
    "listen": "follow a real machine on a serial device or a pipe",
    "report": "turn a log, or a folder of logs, into a summary, JUnit, JSON or HTML",
    "diff": "show what changed between two logs",
    "doctor": "say whether this host can give a guest a PMU",
    "list": "list the tests, the kernel's options or the models' faults",
    "events": "print a CPU's event list, for run --events",
    "explain": "say what a test checks, or make a bug report of its failure",
    "repro": "print a failure's register steps, as a script or a C test",
}

NO_ANSWER = 125  # git bisect skips the commit; it takes any lower code but 0 for "bad"
EXIT_CODES = "exit codes: 0 PASS or MODEL-PASS, 1 FAIL, 2 wrong usage, 3 NO-PMU, 4 ERROR"


def choose_command(words: list[str]) -> str:
    listing = "".join(f"  {name:9}{purpose}\n" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="pmutest", allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter,
        description=f"Tells whether a machine's PMU works.\n\ncommands:\n{listing}",
        epilog=EXIT_CODES)
    parser.add_argument("--version", action="version", version=f"pmutest {paths.version()}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND",
                        help="one of the above; COMMAND --help says more")
    if not words:
        parser.exit(UsageError.exit_code, parser.format_help())
    return str(parser.parse_args(words[:1]).command)


def dispatch(words: list[str]) -> int:
    name = choose_command(words)
    command = importlib.import_module(f".commands.{name}", __package__)
    parser = argparse.ArgumentParser(prog=f"pmutest {name}", description=command.__doc__,
                                     allow_abbrev=False)
    command.describe(parser)

    if parser.get_default("saves_log"):
        from .saved_log import replaced
        with replaced(words[1:]):
            return int(command.execute(_parse(parser, words[1:])))
    return int(command.execute(_parse(parser, words[1:])))


def _parse(parser: argparse.ArgumentParser, own: list[str]) -> argparse.Namespace:
    args = argparse.Namespace()
    if parser.get_default("passed_on") is not None and "--" in own:
        own, args.passed_on = own[:own.index("--")], own[own.index("--") + 1:]
    args = parser.parse_args(own, args) if "--" in own else parser.parse_intermixed_args(own, args)
    # An unset variable in a CI job must not turn into a flag's default.
    for word, following in zip(own, [*own[1:], "end"]):
        flag, equals, value = word.partition("=")
        is_switch = isinstance(getattr(args, flag[2:].replace("-", "_"), False), bool)
        if flag.startswith("--") and not is_switch and not (value if equals else following).strip():
            raise UsageError(f"{flag} was given an empty value")
    return args


def _drop_output() -> None:
    """Python would flush again at exit, and wait for a stalled reader or change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit_code(words: list[str]) -> int:
    # A stream that the caller closed is None. Fill its place, or the next file would take it.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = dispatch(words)
        sys.stdout.flush()
        return code
    except Error as error:
        print(f"pmutest: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        _drop_output()
        print("pmutest: interrupted", file=sys.stderr)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"pmutest: {printable(str(error))}", file=sys.stderr)
        _drop_output()
    except Exception:
        # Python's own exit code, 1, would read as the verdict FAIL.
        sys.excepthook(*sys.exc_info())
    return Error.exit_code


def main(words: list[str]) -> int:
    own = words[:words.index("--")] if "--" in words else words
    if own[:1] != ["run"] or "--bisect" not in own:
        return _exit_code(words)
    try:
        code: object = _exit_code(words)
    except SystemExit as leaving:  # argparse's
        code = leaving.code
    return 0 if code == 0 else 1 if code == 1 else NO_ANSWER
