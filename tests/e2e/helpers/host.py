"""Ports and processes, which tests that run at the same time share with each other."""

import itertools
import os
import socket
import subprocess
from pathlib import Path

RESERVATIONS = []
SLEEPS = itertools.count()


def free_port():
    """A port for a server that sets SO_REUSEADDR. It stays bound here, so the kernel gives it to nobody else."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    RESERVATIONS.append(reservation)
    return reservation.getsockname()[1]


def is_running(pattern):
    status = subprocess.run(["pgrep", "-f", pattern], stdout=subprocess.DEVNULL).returncode
    assert status in (0, 1)
    return status == 0


def processes_with(link, is_wanted):
    """Maps ids to names, for the processes in which that link of /proc leads to a wanted target."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if is_wanted(os.readlink(process / link)):
                found[int(process.name)] = (process / "comm").read_text().strip()
        except OSError:
            pass  # it has ended
    return found


class Sleep:
    """A command that does not end by itself, and that no other test runs."""

    def __init__(self):
        self.command = f"/bin/sleep {os.getpid()}{next(SLEEPS):02}"

    def __str__(self):
        return self.command

    def has_started(self):
        return is_running(f"^{self.command}$")

    def is_gone(self):
        """The shells that have it in their command lines count too."""
        return not is_running(rf"{self.command}\b")
