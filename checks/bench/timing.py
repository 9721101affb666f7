"""Times runs in turn with their baselines, and prints the rows of the benchmark."""
import re
import resource
import statistics
import time


def row(what, figure, target, met):
    print(f"{what:<46} {figure:<58} {target:<14} {'met' if met else 'MISSED'}", flush=True)


def spread(values, digits=2):
    return (f"{statistics.median(values):.{digits}f} "
            f"({min(values):.{digits}f} to {max(values):.{digits}f})")


def seconds(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


def in_turn(rounds, *actions):
    """One list of times for each action. A round that warms the caches is thrown away."""
    return list(zip(*[[seconds(action) for action in actions] for _ in range(rounds + 1)][1:]))


def finished(report):
    assert report.verdict in ("PASS", "MODEL-PASS", "FAIL"), report.problems()
    return report


def number(report, pattern):
    return int(re.search(pattern, report.text).group(1))


def cpu_seconds_of(action):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, result


def ratio_row(what, ours, theirs, one_in):
    """The median ratio of the times must be at most 1/one_in."""
    ratios = [a / b for a, b in zip(ours, theirs)]
    row(what, f"{spread(ratios, 3)}: {statistics.median(ours):.2f} s beside "
        f"{statistics.median(theirs):.2f} s", f"<= 1/{one_in}",
        statistics.median(ratios) <= 1 / one_in)
