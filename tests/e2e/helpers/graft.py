"""Runs the program under test as a user would."""

import json
import os
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("GRAFT_BINARY", REPOSITORY / "build" / "graft"))
SANITIZER_OPTIONS = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}


class Graft:
    """Has a working directory, a store and a Docker config of its own."""

    def __init__(self, directory):
        self.directory = directory
        self.stores = 0
        self.last_stderr = None
        self.program = [BINARY]
        self.env = {
            **SANITIZER_OPTIONS,
            "PATH": os.environ["PATH"],
            "HOME": str(directory / "home"),
            "DOCKER_CONFIG": str(directory / "docker"),
            # A name that is mistaken for Docker Hub's must not reach it.
            "HTTPS_PROXY": "http://127.0.0.1:1",
            "HTTP_PROXY": "http://127.0.0.1:1",
            "GITHUB_API_URL": "http://127.0.0.1:1",
        }
        self.use_empty_store()

    def use_empty_store(self, name=None):
        self.stores += 1
        self.store = self.directory / (name or f"store{self.stores}")
        self.env["GRAFT_HOME"] = str(self.store)

    def write(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def recipe(self, base, *steps, **keys):
        """JSON is YAML too."""
        document = {"graft": 1, "name": "app", "base": base, "steps": steps, **keys}
        return self.write("recipe.yaml", json.dumps(document, indent=1, ensure_ascii=False)).name

    def start(self, *arguments, env=None, wrapper=(), **options):
        options = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "cwd": self.directory,
            **options,
        }
        return subprocess.Popen(
            [*wrapper, *self.program, *arguments],
            env={**self.env, **(env or {})},
            text=True,
            errors="replace",
            **options,
        )

    def run(self, *arguments, status=0, input=None, timeout=120, **options):
        process = self.start(*arguments, **options)
        try:
            out, err = process.communicate(input, timeout=timeout)
        finally:
            process.kill()
        self.last_stderr = err
        assert process.returncode == status, err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def fails(self, *arguments, saying, status=2, **options):
        """Expects a single error that has each of `saying` in it or in its hint."""
        result = self.run(*arguments, status=status, **options)
        assert result.stdout == ""
        assert ("\n" + result.stderr).count("\nerror: ") == 1, result.stderr
        message = result.stderr[result.stderr.index("error: ") :]
        for words in [saying] if isinstance(saying, str) else saying:
            assert words in message
        return result

    def out(self, *arguments, **options):
        return self.run(*arguments, **options).stdout.replace("\r", "").strip()

    def results(self):
        return json.loads((self.directory / "graft-results" / "result.json").read_text())

    def log(self, check):
        return (self.directory / "graft-results" / "logs" / f"{check}.log").read_text()


def digest_of(result):
    return result.stdout.strip().split("@")[1]
