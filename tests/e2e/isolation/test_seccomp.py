"""The seccomp profile, as a program inside finds it, and beside a real Docker's."""

import re
import socket
import subprocess
from pathlib import Path

import pytest

from helpers.archives import file, tar
from helpers.checks import check
from helpers.machine import NOBODY

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)
NUMA = {"mbind", "set_mempolicy", "get_mempolicy", "set_mempolicy_home_node", "move_pages", "migrate_pages"}
# Linux has numbers for these, but no longer any code, or never had.
OBSOLETE = set(
    "_sysctl afs_syscall create_module get_kernel_syms getpmsg lookup_dcookie nfsservctl putpmsg query_module "
    "security tuxcall vserver".split()
)
NAMESPACES = {"cgroup": 25, "ipc": 27, "mount": 17, "net": 30, "pid": 29, "user": 28, "uts": 26}
PERSONALITIES = {"linux32": 0x8, "uname26": 0x20000, "no_aslr": 0x40000, "read_is_exec": 0x400000, "query": 2**32 - 1}


class Verdicts:
    """A program that asks the profile about every system call that this machine's headers name."""

    def __init__(self, directory):
        program = directory / "verdicts"
        subprocess.run(["cc", "-static", "-o", program, Path(__file__).with_name("verdicts.c")], check=True)
        self.layer = tar(file("verdicts", program.read_bytes(), mode=0o755))
        macros = subprocess.check_output(["cc", "-dM", "-E", "-"], input="#include <sys/syscall.h>", text=True)
        calls = dict(re.findall(r"#define __NR_(\w+) (\d+)\n", macros))
        for name in ("uretprobe", "uprobe", "syscalls", "arch_specific_syscall"):  # no filter is asked about these
            calls.pop(name, None)
        calls |= {f"clone {name}": f"{calls['clone']}:{2**bit}" for name, bit in NAMESPACES.items()}
        calls |= {f"personality {name}": f"{calls['personality']}:{value}" for name, value in PERSONALITIES.items()}
        calls |= {
            f"socket {family.name}": f"{calls['socket']}:{family.value}"
            for family in (socket.AF_INET, socket.AF_NETLINK, socket.AF_VSOCK)
        }
        self.names = {call: name for name, call in calls.items()}
        self.command = ["/verdicts", *self.names]

    def refused(self, output):
        return {self.names[call] for call in output.split()}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    return Verdicts(tmp_path_factory.mktemp("verdicts"))


@pytest.fixture(scope="module")
def image(make_base, verdicts):
    return make_base(verdicts.layer).name


@pytest.fixture
def refused(machine, image, verdicts):
    return lambda *flags: verdicts.refused(machine.out("run", "--rm", *flags, image, *verdicts.command))


@as_root
def test_it_refuses_what_dockers_does_but_for_the_numa_calls(machine, verdicts, refused, current_daemon):
    def docker(*arguments, **options):
        return subprocess.check_output(["docker", *arguments], env=current_daemon, **options).decode()

    imported = docker("import", "-", input=verdicts.layer).strip()
    for capabilities in [[], ["SYS_ADMIN"], ["SYS_PTRACE", "SYS_NICE", "PERFMON", "DAC_READ_SEARCH", "SYSLOG"]]:
        flags = [f"--cap-add={name}" for name in capabilities]
        theirs = verdicts.refused(docker("run", "--rm", "--network=none", *flags, imported, *verdicts.command))
        assert "keyctl" in theirs and refused(*flags) - OBSOLETE == theirs - OBSOLETE - NUMA


def test_it_holds_wherever_a_process_is_started(machine, image, verdicts, refused):
    usual = refused()
    assert {"keyctl", "bpf", "mount", "unshare", "clone user", "io_uring_setup"} <= usual and not usual & NUMA

    machine.run("run", "-d", "--name", "c", image, "sleep", "1000")
    assert verdicts.refused(machine.out("exec", "c", *verdicts.command)) == usual
    assert verdicts.refused(machine.out("repro", "--rm", image, "--", *verdicts.command)) == usual
    machine.run("build", machine.recipe(image, {"run": " ".join(verdicts.command) + " > /built"}), "-t", "built")
    check(machine, "local:built", {"run": verdicts.command}, {"name": "build", "run": "cat /built"})
    assert verdicts.refused(machine.log("c")) == verdicts.refused(machine.log("build")) == usual


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_it_holds_for_a_user_whom_a_single_id_stands_in_for(machine, image, verdicts, refused):
    usual = refused()
    assert refused("--user", str(NOBODY)) == usual
    check(machine, image, {"run": verdicts.command}, container={"options": "--user jenkins"})
    assert verdicts.refused(machine.log("c")) == usual


def test_it_is_off_when_asked(machine, image, verdicts, refused):
    assert refused("--security-opt", "seccomp=unconfined") == refused("--privileged") == set()
    machine.run("run", "-d", "--name", "c", "--security-opt=seccomp:unconfined", image, "sleep", "1000")
    assert machine.out("exec", "c", *verdicts.command) == ""
    check(machine, image, {"run": verdicts.command}, container={"options": "--security-opt seccomp=unconfined"})
    assert machine.log("c") == ""


@as_root
def test_threads_start_although_clone3_is_refused(machine, make_base):
    source = "#include <pthread.h>\nvoid* f(void* p) { return p; }\n"
    source += "int main() { pthread_t t; return pthread_create(&t, 0, f, 0) ? 1 : 42; }"
    program = machine.directory / "threads"
    subprocess.run(["cc", "-static", "-pthread", "-xc", "-o", program, "-"], input=source, text=True, check=True)
    image = make_base(tar(file("threads", program.read_bytes(), mode=0o755)))
    machine.run("run", "--rm", image.name, "/threads", status=42)
