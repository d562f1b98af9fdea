"""Loopback stand-ins for what hosted services put around a registry."""

import contextlib
import json
import socket
import struct
import threading
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from helpers.registry import basic


@dataclass(eq=False)
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    is_whole: bool = True  # or else the client hung up in the middle of it

    @property
    def path(self):
        return self.target.split("?")[0]

    @property
    def query(self):
        return urllib.parse.parse_qs(urllib.parse.urlsplit(self.target).query)


@dataclass
class Reply:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    cut_after: int | None = None  # hang up after this many bytes of the body
    stalls: bool = False  # but only once the client has


HANG_UP = Reply(0)
STALL = Reply(0, stalls=True)


class Server:
    """Records each request, and answers with the first of `rules` that returns a reply.

    Closing it fails the test if a rule raised, or if a `Once` never acted. graft tries a request
    again when its connection drops, so neither would show otherwise."""

    def __init__(self):
        self.rules = []
        self.requests = []
        self.errors = []
        self.wrapper = lambda request, answer: answer(request)
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def read_body(self):
                if self.headers.get("Transfer-Encoding") != "chunked":
                    size = int(self.headers.get("Content-Length", 0))
                    return (body := self.rfile.read(size)), len(body) == size
                chunks = []
                while line := self.rfile.readline():
                    chunks.append(self.rfile.read(int(line, 16) + 2)[:-2])
                    if not int(line, 16):
                        break
                return b"".join(chunks), bool(line)

            def serve(self):
                body, is_whole = self.read_body()
                request = Request(self.command, self.path, dict(self.headers), body, is_whole)
                outer.requests.append(request)
                reply = outer.reply_to(request) if is_whole else HANG_UP
                self.close_connection = not reply.status or reply.cut_after is not None
                if reply.status:
                    self.send_response_only(reply.status)
                    for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    if self.command != "HEAD":
                        self.wfile.write(memoryview(reply.body)[: reply.cut_after])
                if reply.stalls:
                    self.rfile.read()
                elif not reply.status:  # a reset, and not an orderly close
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    self.connection.close()

            def handle(self):
                with contextlib.suppress(ConnectionError):
                    super().handle()

            do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        class Listener(ThreadingHTTPServer):
            request_queue_size = 128

        self.server = Listener(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        if self.errors:
            raise self.errors[0]
        idle = [rule.condition for rule in self.rules if isinstance(rule, Once) and not rule.lock.locked()]
        assert not idle, f"no request met {idle}"

    def reply_to(self, request):
        try:
            return self.wrapper(request, self.answer)
        except ConnectionError:  # with the registry behind a proxy, which the client should see too
            return HANG_UP
        except Exception as error:
            self.errors.append(error)
            return HANG_UP

    def answer(self, request):
        replies = (rule(request) for rule in self.rules)
        return next(filter(None, replies), None) or self.default(request)

    def default(self, request):
        return Reply(404)

    def seen(self, method, part=""):
        return [r for r in self.requests if r.method == method and part in urllib.parse.unquote(r.target)]


class Proxy(Server):
    """Stands in front of a real registry."""

    def __init__(self, registry):
        super().__init__()
        self.registry = registry
        self.finished = []  # each request that closed an upload

    def name(self, repository):
        return f"{self.host}/{repository.path}"

    def default(self, request):
        headers = {k: v for k, v in request.headers.items() if k not in ("Authorization", "Transfer-Encoding")}
        status, headers, body = self.registry.request(request.method, request.target, request.body, headers)
        if status == 201 and "digest" in request.query:
            self.finished.append(request)
        return Reply(status, {k: v for k, v in headers.items() if k not in ("Transfer-Encoding", "Connection")}, body)


class TokenAuth:
    """A rule that works as Docker Hub's token scheme: anybody may pull, and one user may push."""

    LOGIN = ("ci", "s3cr:et")

    def __init__(self, proxy, expires_in=300):
        self.proxy = proxy
        self.expires_in = expires_in
        self.grants = {}
        self.issued = 0
        self.lock = threading.Lock()
        proxy.rules.insert(0, self)

    def __call__(self, request):
        if request.path == "/token":
            return self.issue(request)
        needed = set()
        if request.path != "/v2/":
            repository = "/".join(request.path.split("/")[2:4])
            needed = {(repository, "pull" if request.method in ("GET", "HEAD") else "push")}
            needed |= {(source, "pull") for source in request.query.get("from", [])}
        granted = self.grants.get(request.headers.get("Authorization"))
        if granted is None or not needed <= granted:
            challenge = f'Negotiate, Bearer realm="http://{self.proxy.host}/token?a=b",service="hub"'
            error = {"errors": [{"code": "UNAUTHORIZED", "message": "authentication required"}]}
            return Reply(401, {"WWW-Authenticate": challenge}, json.dumps(error).encode())
        return None

    def issue(self, request):
        form = {**request.query, **urllib.parse.parse_qs(request.body.decode())}
        assert form["a"] == ["b"] and form["service"] == ["hub"]
        offered = request.headers.get("Authorization") or form.get("refresh_token", [None])[0]
        if offered not in (None, "Basic " + basic(*self.LOGIN), "identity-token"):
            return Reply(401)
        granted = set()
        for scope in " ".join(form.get("scope", [])).split():
            _, repository, actions = scope.split(":")
            granted |= {(repository, a) for a in actions.split(",") if offered or a == "pull"}
        with self.lock:
            self.issued += 1
            token = f"token-{self.issued}"
            self.grants["Bearer " + token] = granted
        key = "access_token" if request.method == "POST" else "token"
        return Reply(200, body=json.dumps({key: token, "expires_in": self.expires_in}).encode())


@dataclass
class Once:
    """A rule that acts on the first request that meets the condition."""

    condition: Callable
    action: Callable
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, request):
        return self.action(request) if self.condition(request) and self.lock.acquire(blocking=False) else None
