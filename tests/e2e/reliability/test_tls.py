"""Authorities, client certificates and proxies, on a real registry that speaks TLS."""

import contextlib
import select
import socket
import socketserver
import ssl
import subprocess
import threading

import pytest

from helpers.machine import Machine
from helpers.registry import Registry, basic


def make_certificate(directory, name, names="IP:127.0.0.1,DNS:registry.test"):
    """Self-signed, with its key in the same file."""
    path = directory / name
    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            f"/CN={name}",
            "-addext",
            f"subjectAltName={names}",
            "-keyout",
            path,
            "-out",
            path,
        ],
        check=True,
        capture_output=True,
    )
    return path


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"), "server")


@pytest.fixture(scope="module")
def secure(tmp_path_factory, certificate):
    with Registry(tmp_path_factory.mktemp("tls"), certificate=certificate) as registry:
        yield registry


@pytest.mark.parametrize(
    "place",
    [
        "docker/certs.d/{}/ca.crt",
        "home/.config/docker/certs.d/{}/a.crt",
        "home/.config/containers/certs.d/{}/b.crt",
        "etc/docker/certs.d/{}/ca.crt",
        "etc/containers/certs.d/{}/ca.crt",
    ],
)
def test_an_authority_is_trusted_for_the_registry_whose_directory_it_is_in(base, secure, certificate, place):
    machine, target = Machine("root"), secure.repository()
    machine.write(place.format("127.0.0.1:1"), certificate.read_bytes())
    machine.fails("copy", base.name, target.name, status=1, saying=["certificate", f"certs.d/{secure.host}/ca.crt"])
    machine.write(place.format(secure.host), certificate.read_bytes())
    machine.run("copy", base.name, target.name)
    machine.close()
    assert target.tags() == base.tags()


def test_a_registrys_own_authorities_count_beside_the_systems(graft, base, secure, certificate):
    graft.write(f"docker/certs.d/{secure.host}/ca.crt", make_certificate(graft.directory, "other").read_bytes())
    graft.fails("copy", base.name, secure.repository().name, status=1, saying="certificate")
    graft.run("copy", base.name, secure.repository().name, env={"SSL_CERT_FILE": str(certificate)})


def test_a_certificate_for_another_name_is_refused(graft, secure, certificate):
    graft.fails(
        "inspect",
        secure.repository().name.replace("127.0.0.1", "localhost"),
        env={"SSL_CERT_FILE": str(certificate)},
        status=1,
        saying="subject name",
    )


def test_a_client_certificate_is_presented(graft, base, certificate, tmp_path_factory):
    client = make_certificate(graft.directory, "client")
    with Registry(tmp_path_factory.mktemp("mutual"), certificate=certificate, client_authority=client) as registry:
        target, directory = registry.repository(), f"docker/certs.d/{registry.host}"
        graft.write(f"{directory}/ca.crt", certificate.read_bytes())
        graft.write(f"{directory}/client.cert", client.read_bytes())
        graft.fails("copy", base.name, target.name, saying="has no client.key")
        graft.write(f"{directory}/client.key", client.read_bytes())
        graft.run("copy", base.name, target.name)
        assert target.tags() == base.tags()


class Tunnel(socketserver.ThreadingTCPServer):
    """A proxy that leads every CONNECT to one registry, and remembers how it was asked."""

    daemon_threads = True

    def __init__(self, registry, certificate=None):
        super().__init__(("127.0.0.1", 0), None)
        self.registry, self.heads, self.tls = registry, [], None
        if certificate:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(certificate)
        self.url = f"{'https' if certificate else 'http'}://user:hush@127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, near, _):
        host, port = self.registry.host.split(":")
        with contextlib.suppress(OSError), socket.create_connection((host, int(port))) as far:
            near = self.tls.wrap_socket(near, server_side=True) if self.tls else near
            self.heads.append(near.recv(65536).decode())
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if ready is near else near).sendall(data)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.mark.parametrize("variable, is_secure", [("HTTPS_PROXY", False), ("https_proxy", False), ("HTTPS_PROXY", True)])
def test_a_proxy_carries_tls_without_weakening_it(graft, base, secure, certificate, variable, is_secure):
    target = secure.repository()
    own = make_certificate(graft.directory, "proxy")
    with Tunnel(secure, own if is_secure else None) as tunnel:
        graft.env |= {variable: tunnel.url, "SSL_CERT_FILE": str(own)}
        assert (
            "hush" not in graft.fails("copy", base.name, f"registry.test/{target.path}", status=1, saying="SSL").stderr
        )
        graft.write("docker/certs.d/registry.test/ca.crt", certificate.read_bytes())
        graft.run("copy", base.name, f"registry.test/{target.path}")
    assert target.tags() == base.tags()
    assert (
        all(head.startswith("CONNECT registry.test:443 ") and basic("user", "hush") in head for head in tunnel.heads)
        and tunnel.heads
    )


def test_no_proxy_is_honoured(base, secure, certificate):
    machine, target = Machine("root"), secure.repository()
    machine.write("etc/hosts", "127.0.0.1 registry.test\n")
    with Tunnel(secure) as tunnel:
        machine.run(
            "copy",
            base.name,
            target.name.replace("127.0.0.1", "registry.test"),
            env={"HTTPS_PROXY": tunnel.url, "NO_PROXY": "a.example,.test", "SSL_CERT_FILE": str(certificate)},
        )
    machine.close()
    assert target.tags() == base.tags() and not tunnel.heads
