"""A real docker-registry, and a small client for it that owes nothing to graft."""

import base64
import functools
import gzip
import hashlib
import http.client
import itertools
import json
import os
import re
import ssl
import subprocess
import time

from helpers.host import free_port

OCI = {
    "index": "application/vnd.oci.image.index.v1+json",
    "manifest": "application/vnd.oci.image.manifest.v1+json",
    "config": "application/vnd.oci.image.config.v1+json",
    "gzip": "application/vnd.oci.image.layer.v1.tar+gzip",
    "zstd": "application/vnd.oci.image.layer.v1.tar+zstd",
    "plain": "application/vnd.oci.image.layer.v1.tar",
}
DOCKER = {
    "index": "application/vnd.docker.distribution.manifest.list.v2+json",
    "manifest": "application/vnd.docker.distribution.manifest.v2+json",
    "config": "application/vnd.docker.container.image.v1+json",
    "gzip": "application/vnd.docker.image.rootfs.diff.tar.gzip",
}
ACCEPT = ", ".join(family[kind] for family in (OCI, DOCKER) for kind in ("index", "manifest"))
ARCHITECTURE = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
COMPRESSORS = {
    # Most tests push the same shell, and many the same large layer.
    "gzip": functools.lru_cache(16)(lambda tar: gzip.compress(tar, 1, mtime=0)),
    "zstd": lambda tar: subprocess.check_output(["zstd", "-c"], input=tar),
    "plain": lambda tar: tar,
}


def sha256(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def record_tag(floating):
    """The tag under which graft records when it moved a floating one."""
    return sha256(floating.encode()).replace(":", "-")


def basic(user, password):
    return base64.b64encode(f"{user}:{password}".encode()).decode()


class Registry:
    def __init__(self, directory, login=None, certificate=None, deletes=True, client_authority=None, program=None):
        """Given go-containerregistry's `program`, it runs that registry instead, which has no settings."""
        port = free_port()
        self.host = f"127.0.0.1:{port}"
        self.headers = {}
        self.tls = certificate and ssl.create_default_context(cafile=certificate)
        self.numbers = itertools.count()
        config = {
            "version": "0.1",
            "http": {"addr": self.host},
            "storage": {"filesystem": {"rootdirectory": str(directory / "data")}, "delete": {"enabled": deletes}},
        }
        if certificate:
            config["http"]["tls"] = {"certificate": str(certificate), "key": str(certificate)}
        if client_authority:
            config["http"]["tls"]["clientcas"] = [str(client_authority)]
            self.tls.load_cert_chain(client_authority)
        if login:
            (directory / "users").write_bytes(subprocess.check_output(["htpasswd", "-Bbn", *login]))
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(directory / "users")}}
            self.headers["Authorization"] = "Basic " + basic(*login)
        (directory / "config.yml").write_text(json.dumps(config))
        command = [program, f"-port={port}"] if program else ["docker-registry", "serve", directory / "config.yml"]
        # With so small a heap, Go would collect garbage every few requests.
        env = {**os.environ, "GOGC": "800"}
        with open(directory / "log", "wb") as log:
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        for _ in range(200):
            try:
                self.request("GET", "/v2/")
                return
            except OSError:
                time.sleep(0.05)
        raise RuntimeError((directory / "log").read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def request(self, method, path, body=None, headers=None):
        connection = (
            http.client.HTTPSConnection(self.host, context=self.tls)
            if self.tls
            else http.client.HTTPConnection(self.host)
        )
        connection.request(method, path, body, {**self.headers, **(headers or {})})
        response = connection.getresponse()
        content = response.read()
        connection.close()
        return response.status, response.headers, content

    def repository(self):
        return Repository(self, f"team/r{next(self.numbers)}")


class Repository:
    def __init__(self, registry, path):
        self.registry = registry
        self.path = path
        self.name = f"{registry.host}/{path}"

    def request(self, method, path, *arguments, **options):
        return self.registry.request(method, f"/v2/{self.path}/{path}", *arguments, **options)

    def put_blob(self, media_type, data):
        location = self.request("POST", "blobs/uploads/")[1]["Location"]
        path = location[location.index("/v2/") :]
        assert self.registry.request("PUT", f"{path}{'&' if '?' in path else '?'}digest={sha256(data)}", data)[0] == 201
        return {"mediaType": media_type, "digest": sha256(data), "size": len(data)}

    def put_manifest(self, document, tag=None):
        data = json.dumps(document, indent=3).encode()
        status, _, reply = self.request(
            "PUT", f"manifests/{tag or sha256(data)}", data, {"Content-Type": document["mediaType"]}
        )
        assert status == 201, reply
        return {"mediaType": document["mediaType"], "digest": sha256(data), "size": len(data)}

    def put_image(self, tars, tag="latest", family=OCI, layer_family=None, compression="gzip", config=None, **fields):
        layers = [self.put_blob((layer_family or family)[compression], COMPRESSORS[compression](tar)) for tar in tars]
        return self.put_layers(layers, [sha256(tar) for tar in tars], tag, family, config, **fields)

    def put_layers(self, layers, diff_ids, tag="latest", family=OCI, config=None, **fields):
        document = {
            "architecture": ARCHITECTURE,
            "os": "linux",
            "created": "2024-05-06T07:08:09Z",
            "config": config or {},
            "rootfs": {"type": "layers", "diff_ids": diff_ids},
            **fields,
        }
        return self.put_manifest(
            {
                "schemaVersion": 2,
                "mediaType": family["manifest"],
                "layers": layers,
                "config": self.put_blob(family["config"], json.dumps(document).encode()),
            },
            tag,
        )

    def raw_manifest(self, reference):
        status, _, content = self.request("GET", f"manifests/{reference}", headers={"Accept": ACCEPT})
        assert status == 200, content
        return content

    def has(self, reference):
        return self.request("HEAD", f"manifests/{reference}", headers={"Accept": ACCEPT})[0] == 200

    def manifest(self, reference="latest"):
        return json.loads(self.raw_manifest(reference))

    def blob(self, descriptor):
        status, _, content = self.request("GET", f"blobs/{descriptor['digest']}")
        assert status == 200 and sha256(content) == descriptor["digest"]
        return content

    def config(self, reference="latest"):
        return json.loads(self.blob(self.manifest(reference)["config"]))

    def layer_digests(self, reference="latest"):
        return [layer["digest"] for layer in self.manifest(reference)["layers"]]

    def all_tags(self):
        names = json.loads(self.request("GET", "tags/list")[2]).get("tags") or []
        return {name: sha256(self.raw_manifest(name)) for name in names}

    def tags(self):
        """Without those of shared indexes, stages and referrers."""
        return {
            name: digest
            for name, digest in self.all_tags().items()
            if not re.fullmatch(r"graft-(index|stage)-.*|sha256-\w+", name)
        }
