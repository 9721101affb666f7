"""CPU lists such as 0-3,8, held as bit masks."""
import re

CPU_LIMIT = 8192


def parse(text: str) -> int:
    mask = 0
    for low, high in re.findall(r"(\d{1,9})(?:-(\d{1,9}))?", text):
        first, last = int(low), min(int(high or low), CPU_LIMIT - 1)
        if first <= last:
            mask |= (2 << last) - (1 << first)
    return mask


def spell(mask: int) -> str:
    runs = re.finditer("1+", f"{mask:b}"[::-1])
    return ",".join(f"{run.start()}-{run.end() - 1}" if len(run[0]) > 1 else str(run.start())
                    for run in runs)
