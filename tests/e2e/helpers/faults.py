"""Seeded faults for any of the tests' servers."""

import collections
import dataclasses
import random
import re
import threading

from helpers.hosted import receive_part, refusal
from helpers.server import HANG_UP, STALL, Reply


class Faults:
    """A server's wrapper. The seed decides by what is asked and how often, not by the order of threads."""

    def __init__(self, server, seed, rate):
        self.server, self.seed, self.rate = server, seed, rate
        self.asked = collections.Counter()
        self.done = collections.Counter()
        self.lock = threading.Lock()
        server.wrapper = self

    def __call__(self, request, answer):
        what = request.method, re.sub(r"[-\w]{32,}|\d+", "", request.path)
        with self.lock:
            self.asked[what] += 1
            dice = random.Random(f"{self.seed} {what} {self.asked[what]}")
        if dice.random() >= self.rate:
            return answer(request)
        fault = dice.choice(self.possible(request))
        with self.lock:
            self.done[fault.__name__] += 1
        return fault(request, answer, dice)

    def possible(self, request):
        faults = [reset, stall, lost_reply, server_error, throttled, throttled_with_time]
        if request.method == "GET" or "git-upload-pack" in request.path:
            faults += [cut_body, stalled_body]
            # GitHub sends these two as bare text, in which no client could find a change.
            if not re.search(r"\.(sha|raw\+json)$", request.headers.get("Accept", "")):
                faults += [short_body, corrupt_body]
        if "/blobs/uploads/" in request.path and request.body:
            faults += [broken_upload, corrupt_upload] * 2
        if "Range" in request.headers:
            faults += [ignored_range] * 8
        if "mount" in request.query:
            faults += [refused_mount] * 8
        if "signature" in request.query:
            faults += [expired_signature] * 2
        if hasattr(self.server, "auth") and "Bearer" in request.headers.get("Authorization", ""):
            faults += [self.expired_token]
        return faults

    def expired_token(self, request, answer, dice):
        self.server.auth.grants.pop(request.headers["Authorization"], None)
        return answer(request)


def reset(request, answer, dice):
    return HANG_UP


def stall(request, answer, dice):
    return STALL


def lost_reply(request, answer, dice):
    answer(request)
    return HANG_UP


def server_error(request, answer, dice):
    return Reply(dice.choice([500, 502, 503, 504]), body=b"<html>Try again</html>")


def throttled(request, answer, dice):
    # A bare 429 from GitHub's API means a minute's wait, which has a test of its own.
    return refusal(429, "TOOMANYREQUESTS", **({"Retry-After": "0"} if "/api/" in request.path else {}))


def throttled_with_time(request, answer, dice):
    return Reply(429, {"Retry-After": "1"})


def cut_body(request, answer, dice):
    reply = answer(request)
    return dataclasses.replace(reply, cut_after=dice.randrange(len(reply.body) or 1))


def stalled_body(request, answer, dice):
    reply = cut_body(request, answer, dice)
    return dataclasses.replace(reply, stalls=bool(reply.body))


def short_body(request, answer, dice):
    """Its length agrees with it, so HTTP itself notices nothing."""
    reply = answer(request)
    body = reply.body[: len(reply.body) // 2]
    return dataclasses.replace(reply, body=body, headers={**reply.headers, "Content-Length": len(body)})


def spoiled(body, dice):
    start = dice.randrange(len(body) or 1)
    return body[:start] + bytes(byte ^ 0xFF for byte in body[start : start + 300]) + body[start + 300 :]


def corrupt_body(request, answer, dice):
    reply = answer(request)
    return dataclasses.replace(reply, body=spoiled(reply.body, dice))


def corrupt_upload(request, answer, dice):
    return answer(dataclasses.replace(request, body=spoiled(request.body, dice)))


def broken_upload(request, answer, dice):
    receive_part(request, dice.randrange(len(request.body)), answer)
    return HANG_UP


def ignored_range(request, answer, dice):
    return answer(dataclasses.replace(request, headers={k: v for k, v in request.headers.items() if k != "Range"}))


def refused_mount(request, answer, dice):
    return refusal(dice.choice([400, 403, 404]), "DENIED")


def expired_signature(request, answer, dice):
    return Reply(403)
