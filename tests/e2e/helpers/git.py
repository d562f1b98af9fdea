"""Real git repositories for tests to build from."""

import gzip
import os
import subprocess

from helpers.server import Reply


def git(directory, *arguments, time=1_700_000_000):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost", f"GIT_{role}_DATE": f"{time} +0000"}
    return subprocess.check_output(
        ["git", "-c", "protocol.file.allow=always", "-C", directory, *arguments], env=env, text=True
    ).strip()


def commit(directory, files, time=1_700_000_000):
    """Makes the repository if need be, and returns the new commit's id."""
    if not (directory / ".git").exists():
        directory.mkdir(parents=True, exist_ok=True)
        git(directory, "init", "--quiet", "--initial-branch=main")
        git(directory, "config", "uploadpack.allowFilter", "true")
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        path.chmod(0o755 if content.startswith("#!") else 0o644)
    git(directory, "add", "--all")
    git(directory, "commit", "--quiet", "--allow-empty", "-m", "A change", time=time)
    return git(directory, "rev-parse", "HEAD")


def git_over_http(root):
    """A server's rule that serves the repositories below `root`, with git's own back end."""

    def serve(request):
        if not request.path.endswith(("/info/refs", "/git-upload-pack")):
            return None
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path.replace(".git/", "/"),
            "QUERY_STRING": request.target.partition("?")[2],
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        body = gzip.decompress(request.body) if request.headers.get("Content-Encoding") == "gzip" else request.body
        head, _, body = subprocess.run(
            ["git", "http-backend"], input=body, env=env, capture_output=True
        ).stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), headers, body)

    return serve
