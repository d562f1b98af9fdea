"""Runs shell lines whose `docker` is either a link to graft or the real client, and compares what they do."""

import difflib
import re
import subprocess

from helpers.graft import BINARY

# Each pattern matches text that differs from run to run, or that depends on how an engine stores its files.
VARYING = [
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", lambda time: time[0] if time[0] < "2025" else "<time>"),
    (r"\d{4}-\d\d-\d\d [\d:]+ \+0000 UTC", lambda time: time[0] if time[0] < "2025" else "<time>"),
    (r"Less than a second|About a minute|\b\d+ (seconds?|minutes)", "<age>"),
    (r"\b[\d.]+[kMG]?B\b", "<size>"),
    (r"(?m)^[0-9a-f]{12}: .*\n", ""),  # the progress of a layer
]


class Engine:
    """The lines run in `directory`, with `env`, whose PATH decides what `docker` is."""

    def __init__(self, directory, env):
        self.directory = directory
        self.env = env
        self.last_stderr = None
        directory.mkdir(exist_ok=True)

    @classmethod
    def of_link(cls, graft):
        links = graft.directory / "links"
        links.mkdir()
        (links / "docker").symlink_to(BINARY)
        return cls(graft.directory / "ours", graft.env | {"PATH": f"{links}:{graft.env['PATH']}"})

    def run(self, line):
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=self.directory,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.last_stderr = result.stderr
        return result

    def out(self, line):
        result = self.run(line)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def remove_containers(self):
        self.out("docker ps -aq | xargs -r docker rm -fv")


def normalised(text, digests):
    """The ids of images stay if they are among `digests`. Any other id becomes its length."""
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    if "<age>" in text or "<size>" in text:  # the columns of a table are as wide as what has just been replaced
        text = re.sub(r"  +", "  ", text)
    return re.sub(
        r"\b[0-9a-f]{12,64}\b", lambda id: id[0] if f"sha256:{id[0]}" in digests else f"<id of {len(id[0])}>", text
    )


class Engines:
    def __init__(self, graft, docker, digests):
        self.graft = graft
        self.docker = docker
        self.digests = " ".join(digests)

    def agree_on(self, script):
        """Each line must succeed, or fail if it starts with "!", and have the same status and output in both."""
        faults = []
        for line in filter(None, map(str.strip, script.splitlines())):
            # graft goes first, so that what it pushes is not in the registry yet.
            ours, theirs = (self.account(engine, line.removeprefix("!")) for engine in (self.graft, self.docker))
            if ours != theirs or (theirs[0] == "status 0\n") == line.startswith("!"):
                difference = "".join(difflib.unified_diff(theirs, ours, "docker", "graft", n=1)) or theirs[0]
                faults.append(f"$ {line}\n{difference}{self.docker.last_stderr}{self.graft.last_stderr}")
        assert not faults, "\n" + "\n".join(faults)

    def account(self, engine, line):
        result = engine.run(line)
        return [f"status {result.returncode}\n", *normalised(result.stdout, self.digests).splitlines(keepends=True)]
