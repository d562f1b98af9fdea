"""A Python package index on loopback, as PEP 503 describes one."""

import hashlib
import html
import re
import urllib.parse
import zipfile

from helpers.archives import wheel
from helpers.registry import basic
from helpers.server import Reply, Server


def normalised(name):
    return re.sub(r"[-_.]+", "-", name).lower()


class PackageIndex(Server):
    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.files = {}
        self.url = f"http://{self.host}/simple"
        self.login = None  # a user and a password that every request needs
        self.hash = "sha256"
        self.serves_metadata = False  # as PEP 658 has it

    def add_all(self, *directories):
        self.files |= {path.name: path for directory in directories for path in directory.iterdir()}

    def add(self, name, version, *needs, metadata=""):
        """Makes a wheel with one module, which knows its version."""
        metadata += "".join(f"Requires-Dist: {each}\n" for each in needs)
        path = wheel(self.directory, name, version, {f"{name}.py": f"version = '{version}'\n"}, metadata=metadata)
        self.files[path.name] = path
        return path

    def url_of(self, name):
        return f"http://{self.host}/files/{urllib.parse.quote(name)}"

    def downloads(self):
        return sorted(
            request.path.removeprefix("/files/")
            for request in self.seen("GET", ".whl")
            if request.path.endswith(".whl")
        )

    def link_to(self, name):
        digest = (
            f"#{self.hash}={hashlib.new(self.hash, self.files[name].read_bytes()).hexdigest()}" if self.hash else ""
        )
        metadata = ' data-core-metadata="true"' if self.serves_metadata else ""
        return f'<a href="../../files/{urllib.parse.quote(name)}{digest}"{metadata}>{html.escape(name)}</a>'

    def default(self, request):
        if self.login and request.headers.get("Authorization") != "Basic " + basic(*self.login):
            return Reply(401, {"WWW-Authenticate": 'Basic realm="index"'})
        area, name = urllib.parse.unquote(request.path).strip("/").partition("/")[::2]
        links = [
            self.link_to(file) for file in self.files if area == "simple" and normalised(file.split("-")[0]) == name
        ]
        if links:
            return Reply(
                200,
                {"Content-Type": "text/html"},
                f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>".encode(),
            )
        if area == "files" and name in self.files:
            return Reply(200, body=self.files[name].read_bytes())
        if area == "files" and name.removesuffix(".metadata") in self.files:
            with zipfile.ZipFile(self.files[name.removesuffix(".metadata")]) as archive:
                return Reply(
                    200, body=archive.read(next(each for each in archive.namelist() if each.endswith("/METADATA")))
                )
        return Reply(404)
