"""Runs a program, and prints its time, its CPU time with its children, and the peak memory of it and its layer server.

Usage: measure.py NAME LOG PROGRAM [ARGUMENT...]
"""

import os
import re
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    memory: float  # in MB
    status: int


def memory_of(pid: int, field: str = "VmHWM") -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def server_memory(pid: int) -> float:
    try:
        children = [
            int(each)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for each in (task / "children").read_text().split()
        ]
        return sum(
            memory_of(each) for each in children if b"serve-layers" in Path(f"/proc/{each}/cmdline").read_bytes()
        )
    except OSError:  # a thread or a child has just ended
        return 0


def measure(log: str, *command: str) -> Cost:
    started = time.monotonic()
    peak = 0.0
    with open(log, "wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    ended = os.pidfd_open(process.pid)
    while not select.select([ended], [], [], 0.02)[0]:
        peak = max(peak, memory_of(process.pid), memory_of(process.pid, "VmRSS") + server_memory(process.pid))
    seconds = time.monotonic() - started
    _, status, usage = os.wait4(process.pid, 0)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak, os.waitstatus_to_exitcode(status))


def main(name: str, log: str, *command: str) -> int:
    cost = measure(log, *command)
    print(f"{name}\t{cost.seconds:.2f}\n{name}.cpu\t{cost.cpu:.2f}\n{name}.memory\t{cost.memory:.0f}")
    return cost.status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
