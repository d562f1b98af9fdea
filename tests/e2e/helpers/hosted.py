"""Makes a proxy in front of a real registry behave as the hosted ones are documented to."""

import dataclasses
import json

from helpers.registry import ACCEPT, basic
from helpers.server import Proxy, Reply, Request, TokenAuth

MIB = 1 << 20


def refusal(status, code, message="refused", **headers):
    return Reply(status, headers, json.dumps({"errors": [{"code": code, "message": message}]}).encode())


class Resumable:
    """A rule that tells how far an upload has got, and checks Content-Range, as distribution 3 does.

    Version 2 keeps the offset in the location, and drops an upload that is asked for by a stale one."""

    def __init__(self, proxy):
        self.proxy = proxy
        self.latest = {}

    def __call__(self, request):
        if "/blobs/uploads/" not in request.path or request.method == "POST":
            return None
        target, size = self.latest.get(request.path, (request.target, 0))
        if not request.headers.get("Content-Range", f"{size}-").startswith(f"{size}-"):
            return refusal(416, "RANGE_INVALID")
        if request.method == "GET":
            return Reply(204, {"Range": f"0-{max(size - 1, 0)}", "Location": target.partition("&digest=")[0]})
        if request.method != "PATCH":
            return None
        reply = self.proxy.default(dataclasses.replace(request, target=target))
        if reply.status == 202:
            location = reply.headers["Location"]
            self.latest[request.path] = location[location.index("/v2/") :], size + len(request.body)
        return reply


def receive_part(request, size, answer):
    """What a registry has of an upload whose connection breaks after `size` bytes."""
    headers = {name: value for name, value in request.headers.items() if name != "Content-Length"}
    answer(Request("PATCH", request.target.partition("&digest=")[0], headers, request.body[:size]))


class Hosted(Proxy):
    """Sends blobs from signed URLs at another origin, which refuses a login as S3 does."""

    login = TokenAuth.LOGIN

    def __init__(self, registry):
        super().__init__(registry)
        self.storage = Proxy(registry)
        self.storage.rules.append(lambda r: "Authorization" in r.headers and Reply(400))
        self.rules.append(
            lambda r: r.method == "GET"
            and "/blobs/sha256:" in r.path
            and Reply(307, {"Location": f"http://{self.storage.host}{r.path}?signature=hush"})
        )

    def close(self):
        self.storage.close()
        super().close()


class DockerHub(Hosted):
    """Tokens, mounts that need both scopes, chunked uploads, and a count of the pull quota."""

    def __init__(self, registry):
        super().__init__(registry)
        self.auth = TokenAuth(self)
        self.rules.append(Resumable(self))

    def default(self, request):
        reply = super().default(request)
        if "/manifests/" in request.path:
            reply.headers |= {"RateLimit-Limit": "200;w=21600", "RateLimit-Remaining": "150;w=21600"}
        return reply


class Ghcr(Hosted):
    """Tokens, no chunk over 4 MiB, no deletion, and a web page in place of an upload's status."""

    def __init__(self, registry):
        super().__init__(registry)
        self.auth = TokenAuth(self)
        self.rules += [
            lambda r: "Content-Range" in r.headers and len(r.body) > 4 * MIB and refusal(416, "RANGE_INVALID"),
            lambda r: r.method == "DELETE" and refusal(405, "UNSUPPORTED"),
            lambda r: r.method == "GET"
            and "/blobs/uploads/" in r.path
            and Reply(303, {"Location": f"http://{self.storage.host}/web/page"}),
        ]
        self.storage.rules.append(lambda r: r.path == "/web/page" and Reply(429))


class Ecr(Hosted):
    """A password for each request, 403 for an expired one, no mounts, 201 for a PATCH, and one body an upload."""

    login = ("AWS", "twelve-hours-long")

    def __init__(self, registry):
        super().__init__(registry)
        self.used = set()
        self.expired = set()
        self.rules.insert(0, self.authenticate)

    def authenticate(self, request):
        offered = request.headers.get("Authorization")
        if offered in self.expired:
            return refusal(403, "DENIED", "Your authorization token has expired. Reauthenticate and try again.")
        return offered != "Basic " + basic(*self.login) and Reply(401, {"WWW-Authenticate": 'Basic realm="ecr"'})

    def renew_password(self):
        self.expired.add("Basic " + basic(*self.login))
        self.login = ("AWS", self.login[1] + "-again")

    def default(self, request):
        if "mount" in request.query:
            request = dataclasses.replace(request, target=request.path)
        if "/blobs/uploads/" in request.path and request.body:
            if request.path in self.used:
                return refusal(400, "BLOB_UPLOAD_INVALID")
            self.used.add(request.path)
        reply = super().default(request)
        reply.status = 201 if request.method == "PATCH" and reply.status == 202 else reply.status
        return reply


class Quay(Hosted):
    """Tokens for no action but pull and push, which let one delete too, and tags that may be immutable."""

    def __init__(self, registry, immutable=()):
        super().__init__(registry)
        self.auth = TokenAuth(self)
        self.rules.insert(0, lambda r: r.path == "/token" and "delete" in str(r.query) and refusal(400, "INVALID"))
        self.immutable = immutable

    def default(self, request):
        is_immutable = request.method == "PUT" and request.path.rpartition("/manifests/")[2] in self.immutable
        if is_immutable and super().default(Request("HEAD", request.path, {"Accept": ACCEPT}, b"")).status == 200:
            return refusal(409, "TAG_IMMUTABLE")
        return super().default(request)


PROFILES = {"plain": Proxy, "docker-hub": DockerHub, "ghcr": Ghcr, "ecr": Ecr}
