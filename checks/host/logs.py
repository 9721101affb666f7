"""Writes reports to the documented format, and runs the command on them."""
import json
import subprocess
import sys
import zlib

from harness import ROOT

TOOL = ROOT / "tools" / "pmutest"
sys.path.insert(0, str(TOOL.parent))

FAILURE = [
    "  ---",
    '  rule: "Each retired instruction adds exactly one to the counter"',
    '  check: "the \\"slope\\" # run: of a \\\\ loop"',
    "  expected: 4000",
    '  observed: "at least 5"',
    "  cpu: 2",
    '  failed_on: "CPUs 2-3 of 0-7; counter 3 of 0-7,32"',
    "  registers:",
    '    IA32_PERFEVTSEL3: "0x00000000004300c0"',
    '  rerun: "run=intel.count.instructions cpus=2 seed=1"',
    "  ...",
]
FORMS = {"pass": "ok {} - {}", "fail": "not ok {} - {}", "skip": "ok {} - {} # SKIP no pebs",
         "known": "not ok {} - {} # TODO erratum X", "xpass": "ok {} - {} # TODO listed"}
HEALTHY = {"intel.count.alive": "pass", "intel.count.instructions": "pass",
           "intel.sample.skid": "pass", "intel.pebs.records": "skip"}
BROKEN = {**HEALTHY, "intel.count.instructions": "fail"}


def sealed(lines, verdict):
    """The text of a report with these lines, and its checksum."""
    last = f"# result: {verdict}"
    crc = zlib.crc32("".join(f"{line}\n" for line in [*lines, last]).encode())
    return "".join(f"{line}\n" for line in [*lines, f"# checksum: crc32 {crc:08x}", last])


def log(tests=HEALTHY, verdict=None, more=(), details=None, **header):
    """`details` gives a failing test further YAML keys, or other values."""
    comments = {"pmutest": "format 1", "build": "0.1.0 x86_64", "machine": "Test PC",
                "cpu": "GenuineIntel family 0x6", "microcode": "0x1", "cpus": "0-7",
                "pmu": "intel cpus=0-7 version=2 counters=8", **header}
    lines = ["TAP version 13", *(f"# {key}: {text}" for key, text in comments.items() if text)]
    pairs = list(tests.items() if isinstance(tests, dict) else tests)
    for number, (name, outcome) in enumerate(pairs, 1):
        lines += [f"# run: {name}", FORMS[outcome].format(number, name)]
        if outcome in ("fail", "known"):
            own = [f'  {key}: "{text}"' for key, text in (details or {}).get(name, {}).items()]
            lines += [*FAILURE[:-1], *own, FAILURE[-1]]
        if name.endswith("skid"):
            lines += [f"# histogram: {name}: skid in events: 0=3 4-7=20 8-15=9",
                      f"# timeline: {name}: a race: armed", f"# timeline: {name}: a race: NMI"]
    failed = any(outcome == "fail" for _, outcome in pairs)
    return sealed([*lines, f"1..{len(pairs)}", *more], verdict or ("FAIL" if failed else "PASS"))


def pmutest(*words, stdin=b"", tool=TOOL, **how):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run([tool, *map(str, words)], input=data, capture_output=True, timeout=600,
                          **how)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def as_json(text, *words):
    done = pmutest("report", "-", "--format", "json", *words, stdin=text)
    document = json.loads(done.stdout)
    assert document["exit_code"] == done.returncode
    return document


def script(folder, body, name="fake-qemu"):
    """A stand-in for QEMU."""
    path = folder / name
    path.write_text('#!/bin/bash\n[[ $1 == --version ]] && exec echo "QEMU version 7.2.9"\n'
                    f'cd "$(dirname "$0")"\n{body}\n')
    path.chmod(0o755)
    return path
