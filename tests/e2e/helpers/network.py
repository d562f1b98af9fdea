"""Hosts that are network namespaces of the test's own, and that reach nothing but each other."""

import ctypes
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from helpers.host import processes_with

CLONE_NEWNET = 0x40000000


def page_from(connection):
    with connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return connection.makefile().read().partition("\n\n")[2]


class Host:
    def __init__(self, address):
        self.address = address
        self.listeners = []
        self.holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-ec", "busybox ip link set lo up; echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline() == b"\n"
        self.namespace = Path(f"/proc/{self.holder.pid}/ns/net")
        self.enter = ["nsenter", f"--net={self.namespace}"]

    def ip(self, command):
        subprocess.run([*self.enter, "busybox", "ip", *command.split()], check=True)

    def link_to(self, other):
        self.ip("link add type veth")
        self.ip(f"link set veth1 netns {other.holder.pid}")
        for host, device in [(self, "veth0"), (other, "veth1")]:
            host.ip(f"address add {host.address}/24 dev {device}")
            host.ip(f"link set {device} up")

    def socket(self, kind=socket.SOCK_STREAM):
        """A socket stays in the namespace of the thread that made it."""

        def make():
            with open(self.namespace) as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
            return socket.socket(type=kind)

        with ThreadPoolExecutor(1) as thread:
            made = thread.submit(make).result()
        made.settimeout(60)
        return made

    def connect(self, address, port):
        connection = self.socket()
        connection.connect((address, port))
        return connection

    def get(self, address, port):
        """The body of the page at /, or None if nothing listens."""
        try:
            return page_from(self.connect(address, port))
        except ConnectionRefusedError:
            return None

    def serve(self, address, port, text):
        """Sends `text` to each who connects."""

        def answer(listener):
            with listener.accept()[0] as connection:
                connection.sendall(text.encode())

        listener = self.socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen()
        self._keep_answering(listener, answer)

    def serve_names(self, address, name, answer_address):
        """A name server that knows one IPv4 address."""
        wanted = b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0\0\1\0\1"
        record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(answer_address)

        def answer(listener):
            query, client = listener.recvfrom(512)
            question = query[12 : query.index(b"\0", 12) + 5]
            known = question == wanted
            header = query[:2] + b"\x81\x80\0\1\0" + bytes([known]) + bytes(4)
            listener.sendto(header + question + record * known, client)

        listener = self.socket(socket.SOCK_DGRAM)
        listener.bind((address, 53))
        self._keep_answering(listener, answer)

    def _keep_answering(self, listener, answer):
        def loop():
            while listener in self.listeners:
                try:
                    answer(listener)
                except TimeoutError:
                    pass
            listener.close()

        listener.settimeout(0.2)
        self.listeners.append(listener)
        threading.Thread(target=loop, daemon=True).start()

    def processes_by_id(self):
        """The names of those that run on this host, outside any container's own network."""
        here = os.readlink(self.namespace)
        found = processes_with("ns/net", lambda target: target == here)
        del found[self.holder.pid]
        return found

    def processes(self):
        return sorted(self.processes_by_id().values())

    def close(self):
        self.listeners.clear()
        self.holder.communicate()
