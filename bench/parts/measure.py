"""Runs a program, and prints its time, its CPU time with its children, and its own peak memory.

Usage: measure.py NAME LOG PROGRAM [ARGUMENT...]
"""

import os
import re
import select
import subprocess
import sys
import time
from pathlib import Path


def high_water_mark(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def main(name: str, log: str, *command: str) -> int:
    started = time.monotonic()
    peak = 0.0
    with open(log, "wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    ended = os.pidfd_open(process.pid)
    while not select.select([ended], [], [], 0.05)[0]:
        peak = max(peak, high_water_mark(process.pid))
    seconds = time.monotonic() - started
    times = os.wait4(process.pid, 0)
    print(f"{name}\t{seconds:.2f}")
    print(f"{name}.cpu\t{times[2].ru_utime + times[2].ru_stime:.2f}")
    print(f"{name}.memory\t{peak:.0f}")
    return os.waitstatus_to_exitcode(times[1])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
