"""Real git repositories for tests to build from."""

import os
import subprocess


def git(directory, *arguments, time=1_700_000_000):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost",
                f"GIT_{role}_DATE": f"{time} +0000"}
    return subprocess.check_output(["git", "-c", "protocol.file.allow=always", "-C", directory, *arguments],
                                   env=env, text=True).strip()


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
