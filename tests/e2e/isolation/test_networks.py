"""A container's own network. graft runs on a host that is a namespace, with one other host in its reach."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from helpers.checks import check
from helpers.machine import eventually
from helpers.network import Host, page_from

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)
IMAGE = "local:image"
# httpd forks once it listens, and the shell then waits for a signal.
SERVE = 'echo -n "$0" > /tmp/index.html; httpd -p 80 -h /tmp; trap exit TERM; echo ready; sleep 1000 & wait'


@pytest.fixture
def host(machine, base):
    """Its address is the one that a Docker bridge has, which a container must reach like any other."""
    machine.run("copy", base.name, IMAGE)
    machine.write("etc/resolv.conf", "nameserver 127.0.0.53\n")
    machine.host = made = Host("172.17.0.1")
    machine.update()
    yield made
    machine.host = None
    machine.update()
    made.close()


@pytest.fixture
def far(host):
    made = Host("172.17.0.2")
    host.link_to(made)
    yield made
    made.close()


def sh(machine, script, *flags):
    return machine.out("run", "--rm", *flags, IMAGE, "sh", "-c", script)


def start_server(machine, name, *flags):
    machine.run("run", "-d", "--name", name, *flags, IMAGE, "sh", "-c", SERVE, name)
    await_server(machine, name)


def await_server(machine, name, starts=1):
    eventually(lambda: machine.out("logs", name).count("ready") == starts)


def start_in_foreground(machine, *arguments, **options):
    process = machine.start(*arguments, "sh", "-c", SERVE, "foreground", **options)
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def published(machine, name):
    """Maps each of the container's ports to the host's."""
    ports = json.loads(machine.out("container", "inspect", name))[0]["NetworkSettings"]["Ports"]
    return {inside: [int(each["HostPort"]) for each in outside] for inside, outside in ports.items()}


def assert_nothing_is_left(machine, host):
    """A supervisor ends just after it has let go of its container."""
    assert "slirp4netns" not in host.processes()
    eventually(lambda: not host.processes())
    assert not machine.leftovers()
    mounts = subprocess.run(
        ["grep", "-ls", machine.store, *Path("/proc").glob("[0-9]*/mountinfo")], capture_output=True
    )
    assert mounts.stdout == b""


def test_two_containers_listen_on_one_port_and_see_neither_each_other_nor_the_hosts_loopback(machine, host):
    host.serve("127.0.0.1", 80, "the host's")
    host.serve("127.0.0.1", 81, "the host's")
    start_server(machine, "a")
    start_server(machine, "b", "--network=bridge")
    for name in "ab":
        own = "wget -qO- http://localhost/; wget -qO- http://$(hostname)/"
        assert machine.out("exec", name, "sh", "-c", own) == name * 2

    reach = """
        gateway=$(ip route | busybox awk '/default/ { print $3 }')
        for address in localhost $(hostname -i) $gateway $(busybox awk '{ print $2 }' /etc/resolv.conf); do
            for port in 80 81; do busybox nc $address $port 2>/dev/null && echo reached || echo no; done
        done
    """
    assert sh(machine, reach).split() == ["no"] * 8
    assert sh(machine, "busybox nc localhost 81", "--network", "host") == "the host's"


def test_other_hosts_and_the_name_server_are_in_reach_from_the_start(machine, host, far):
    far.serve(far.address, 80, "far ")
    host.serve("0.0.0.0", 80, "near ")
    host.serve_names("127.0.0.53", "far.site.test", far.address)
    machine.write("etc/resolv.conf", "nameserver 127.0.0.53\nsearch site.test\n")
    assert machine.out("run", "--rm", IMAGE, "busybox", "nc", far.address, "80") == "far"
    script = "for name in far.site.test far gateway listed; do busybox nc $name 80; done; ls /sys/class/net"
    added = ["--add-host=gateway:host-gateway", "--add-host", f"listed={far.address}"]
    assert sh(machine, script, *added).split() == ["far", "far", "near", "far", "eth0", "lo"]
    assert sh(machine, "busybox nc gateway 80", *added, "--network=host") == "near"
    assert "unreachable" in sh(machine, f"busybox nc {far.address} 80 2>&1 || true", "--network=none")


def test_each_form_of_publishing_reaches_its_port(machine, host, far):
    forms = ["8000:80", "127.0.0.1:8001:80", f"{host.address}:8002:80/tcp", "81", "127.0.0.1::82", "8003-8004:83-84"]
    start_server(machine, "c", *[f"--publish={form}" for form in forms], "-p", "8000:69/udp")
    others = "for n in 81 82 83 84; do mkdir /$n; echo -n $n > /$n/index.html; httpd -p $n -h /$n; done"
    machine.run("exec", "c", "sh", "-ec", others)
    ports = published(machine, "c")
    (anywhere,), (local,) = ports["81/tcp"], ports["82/tcp"]
    asked = [8000, 8001, 8002, anywhere, local, 8003, 8004]
    assert [host.get("127.0.0.1", port) for port in asked] == ["c", "c", None, "81", "82", "83", "84"]
    assert [far.get(host.address, port) for port in asked] == ["c", None, "c", "81", None, "83", "84"]

    # The kernel counts the datagrams that come for a port on which nothing listens.
    far.socket(socket.SOCK_DGRAM).sendto(b"hello", (host.address, 8000))
    count = "grep ^Udp: /proc/net/snmp | busybox awk 'END { print $3 }'"
    eventually(lambda: machine.out("exec", "c", "sh", "-c", count) == "1")


@as_root
def test_a_published_port_holds_more_connections_than_the_shells_limit_on_files(machine, host):
    echo = "busybox nc -ll -p 7 -e cat & until busybox netstat -ltn | grep -q :7; do :; done; echo ready; wait"
    process = machine.start("run", "--rm", "-p", "7:7", IMAGE, "sh", "-c", echo, wrapper=["prlimit", "--nofile=64:"])
    assert process.stdout.readline() == "ready\n"
    connections = []
    for _ in range(100):
        connections.append(host.connect("127.0.0.1", 7))
        connections[-1].sendall(b"x")
        assert connections[-1].recv(1) == b"x"
    process.terminate()
    process.communicate()


def test_clients_that_connect_together_are_queued_and_not_dropped(machine, host):
    start_server(machine, "c", "-p", "8000:80")
    (slirp,) = [pid for pid, name in host.processes_by_id().items() if name == "slirp4netns"]
    os.kill(slirp, signal.SIGSTOP)
    try:
        connections = [host.connect("127.0.0.1", 8000) for _ in range(5)]
    finally:
        os.kill(slirp, signal.SIGCONT)
    assert [page_from(connection) for connection in connections] == ["c"] * 5


def test_a_port_that_is_taken_is_refused_before_the_image_is_sought(machine, host):
    host.serve("127.0.0.1", 8000, "")
    start_server(machine, "c", "-p", "8001:80", "-p", "8001:80/udp")
    for flags, port in [
        (["-p", "8000:80"], 8000),
        (["-d", "-p", "127.0.0.1:8001:80"], 8001),
        (["-p", "8001:80/udp"], 8001),
        (["-p", "8002:80", "-p", "8002:81"], 8002),
    ]:
        machine.fails("run", *flags, "local:absent", status=125, saying=[f":{port}", "in use"])
    machine.fails("run", "-p", "10.9.9.9:8003:80", "local:absent", status=125, saying="10.9.9.9:8003")
    if machine.ids != "root":
        machine.fails("run", "-p", "80:80", "local:absent", status=125, saying=[":80", "denied"])
    assert len(machine.out("ps", "-aq").split()) == 1 and host.get("127.0.0.1", 8001) == "c"
    assert "-p has no effect" in machine.run("run", "--rm", "--net=host", "-p", "8000:80", IMAGE, "true").stderr


def test_a_port_goes_and_comes_back_with_its_container(machine, host):
    start_server(machine, "c", "-p", "8000:80")
    machine.run("stop", "c")
    assert host.get("127.0.0.1", 8000) is None
    machine.run("start", "c")
    await_server(machine, "c", starts=2)
    assert host.get("127.0.0.1", 8000) == "c"
    machine.run("kill", "c")

    other = start_in_foreground(machine, "run", "--rm", "-p", "8000:80", IMAGE)
    machine.fails("start", "c", status=1, saying="0.0.0.0:8000")
    assert host.get("127.0.0.1", 8000) == "foreground"
    other.terminate()
    other.communicate()
    machine.run("start", "c")
    machine.run("rm", "-f", "c")
    assert host.get("127.0.0.1", 8000) is None
    assert_nothing_is_left(machine, host)


def test_nothing_is_left_of_a_container_that_ends_or_fails_to_start(machine, host):
    machine.run("run", "--rm", "-p", "8000:80", IMAGE, "true")
    assert host.processes() == []
    machine.fails("run", "-p", "8000:80", IMAGE, "absent", status=127, saying="absent")
    assert host.processes() == []
    machine.fails("run", "-d", "-p", "8000:80", IMAGE, "absent", status=127, saying="absent")
    assert_nothing_is_left(machine, host)


@pytest.mark.parametrize("detached", [False, True], ids=["foreground", "detached"])
def test_the_network_outlives_a_killed_graft_and_ends_with_the_container(machine, host, detached):
    if detached:
        start_server(machine, "c", "-p", "8000:80")
    else:
        process = start_in_foreground(machine, "run", "--name", "c", "-p", "8000:80", IMAGE)
    eventually(lambda: "network-keeper" in host.processes())
    for pid, name in host.processes_by_id().items():
        if name not in ("slirp4netns", "network-keeper"):
            os.kill(pid, signal.SIGKILL)
    if not detached:
        process.communicate()
    eventually(lambda: host.processes() == ["network-keeper", "slirp4netns"])
    assert host.get("127.0.0.1", 8000) == ("c" if detached else "foreground")

    machine.run("rm", "-f", "c")
    assert host.get("127.0.0.1", 8000) is None
    assert_nothing_is_left(machine, host)


def test_repro_has_its_own_network_each_time(machine, host):
    host.serve("127.0.0.1", 80, "the host's")
    for port in (8000, 8001):
        process = start_in_foreground(machine, "repro", "-p", f"{port}:80", IMAGE, "--")
        assert {each: host.get("127.0.0.1", each) for each in (8000, 8001)} == {
            8000: None,
            8001: None,
            port: "foreground",
        }
        assert machine.out("repro", IMAGE, "--", "wget", "-qO-", "http://localhost/") == "foreground"
        process.terminate()
        process.communicate()
    assert machine.out("repro", "--network=host", IMAGE, "--", "busybox", "nc", "localhost", "80") == "the host's"
    assert host.processes() == []


def without_slirp4netns(machine):
    machine.write("empty", "")
    machine.setup = [f"mount --bind {machine.directory}/empty $(command -v slirp4netns)"]
    machine.update()


@pytest.mark.parametrize("machine", ["root", "single"], indirect=True)
def test_where_it_cannot_be_had_graft_stops_and_names_the_hosts_network(machine, host):
    machine.run("run", "--name", "stopped", IMAGE, "true")
    without_slirp4netns(machine)
    advice = ["slirp4netns", "--network host"]
    machine.fails("run", "local:absent", status=125, saying=advice)
    machine.fails("repro", IMAGE, "--", "true", status=125, saying=advice)
    machine.fails("start", "stopped", status=1, saying=advice)
    for network in ("host", "none"):
        assert sh(machine, "echo runs", "--network", network) == "runs"
    (finding,) = [each for each in machine.json("doctor") if each["topic"] == "network"]
    assert finding["status"] == "limited" and "--network host" in finding["remedy"]

    machine.setup = []
    machine.update()
    (machine.directory / "dev/net/tun").unlink()
    machine.fails("run", "local:absent", status=125, saying=["/dev/net/tun", "--network host"])
    assert len(machine.leftovers()) == 1


@as_root
def test_a_slirp4netns_that_fails_is_quoted(machine, host):
    machine.write("bin/slirp4netns", "#!/bin/sh\necho out of order >&2\nexit 1\n").chmod(0o755)
    path = {"PATH": f"{machine.directory}/bin:{machine.env['PATH']}"}
    for flag in ("--rm", "-d"):
        machine.fails("run", flag, IMAGE, "true", env=path, status=125, saying=["out of order", "--network host"])
    assert_nothing_is_left(machine, host)


def test_checks_keep_their_loopback_and_build_commands_the_hosts_network(machine, host):
    without_slirp4netns(machine)
    host.serve("127.0.0.1", 80, "the host's")
    recipe = machine.recipe(IMAGE, {"run": "busybox nc localhost 80 > /fetched"})
    machine.run("build", recipe, "-t", "built")
    check(machine, "local:built", {"run": "cat /fetched; echo; ls /sys/class/net; ! busybox nc localhost 80 2>&-"})
    assert machine.log("c") == "the host's\nlo\n"


@pytest.mark.parametrize("options", ["-p 80:80", "--network bridge", "--pid host"])
def test_a_check_refuses_what_would_not_end_with_it(graft, options):
    recipe = graft.recipe("scratch", container={"options": options}, checks=[{"name": "c", "run": "true"}])
    graft.fails("publish", recipe, saying=["recipe.yaml:", options.replace(" 80:80", "")])
