"""Stands in for GitHub Actions: it runs a workflow's jobs one after another, with their real shell steps."""

import fnmatch
import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import yaml

from helpers.graft import REPOSITORY, Graft


def evaluate(expression, context):
    def look_up(path):
        value = context
        for name in path.split("."):
            value = value.get(name, "") if value else ""
        return value

    def as_python(token):
        operators = {"&&": " and ", "||": " or ", "!": " not ", "!=": "!="}
        return (
            token[0]
            if token[0][0] == "'" or token[0][-1] == "("
            else operators.get(token[0]) or f"look_up({token[0]!r})"
        )

    code = re.sub(r"'[^']*'|&&|\|\||!=?|[\w.-]+\(?", as_python, expression).strip()
    return eval(code, {"look_up": look_up, "fromJSON": json.loads, "format": str.format, "cancelled": lambda: False})


def expand(value, context):
    if isinstance(value, dict):
        return {name: expand(each, context) for name, each in value.items()}
    if isinstance(value, list):
        return [expand(each, context) for each in value]
    if whole := re.fullmatch(r"\$\{\{([^}]*)\}\}", value):
        return evaluate(whole[1], context)
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), value)


def is_due(item, context, has_failure):
    condition = item.get("if", "'true'").removeprefix("${{").removesuffix("}}")
    return ("cancelled()" in condition or not has_failure) and evaluate(condition, context)


def outputs_in(text):
    return {
        found[1]: found[2] if found[3] is None else found[4]
        for found in re.finditer(r"^([\w-]+)(?:=(.*)|<<(.+)\n((?s:.*?))\n\3)$", text, re.M)
    }


def commands_in(log):
    """Those that a runner would obey, each as its name, its properties and its text."""
    commands, resume = [], None
    for line in log.splitlines():
        found = re.fullmatch(r"\s*::([\w-]+) ?(.*?)::(.*)", line) or re.search(r"##\[([\w-]+) ?(.*?)\](.*)", line)
        if resume:
            resume = None if found and found[1] == resume else resume
        elif found and found[1] == "stop-commands":
            resume = found[3]
        elif found:
            commands.append(found.groups())
    assert resume is None
    return commands


class Job:
    """On a fresh runner."""

    def __init__(self, actions, directory, context):
        self.actions, self.directory, self.context = actions, directory, {**context, "steps": {}}
        self.workspace, self.summary, self.log = directory / "workspace", directory / "summary", ""
        for path in (self.workspace, directory / "temp"):
            path.mkdir(parents=True)
        self.env = {
            **Graft(directory).env,
            **actions.env,
            "GITHUB_ACTIONS": "true",
            "RUNNER_TEMP": str(directory / "temp"),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "GITHUB_OUTPUT": str(directory / "output"),
            "GITHUB_PATH": str(directory / "path"),
        }

    def run_steps(self, steps, context, env):
        passed = True
        for step in steps:
            if is_due(step, context, not passed):
                step_env = {**env, **expand(step.get("env", {}), context)}
                is_good, outputs = (
                    self.shell(expand(step["run"], context), step_env)
                    if "run" in step
                    else self.use(step["uses"].split("@")[0], expand(step.get("with", {}), context), step_env)
                )
                context["steps"][step.get("id")] = {"outputs": outputs}
                passed &= is_good
        return passed

    def shell(self, script, env):
        for name in ("output", "path"):
            (self.directory / name).write_text("")
        done = subprocess.run(
            [*self.actions.wrapper, "bash", "-e", "-c", script],
            env={**self.env, **env},
            cwd=self.workspace,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
        self.log += done.stdout
        self.env["PATH"] = ":".join([*(self.directory / "path").read_text().split(), self.env["PATH"]])
        return done.returncode == 0, outputs_in((self.directory / "output").read_text())

    def use(self, name, inputs, env):
        if name != "example/graft":
            {
                "actions/upload-artifact": self.upload,
                "actions/download-artifact": self.download,
                "actions/cache/save": self.save,
                "actions/cache/restore": self.restore,
            }[name](inputs)
            return True, {}
        action = yaml.load((REPOSITORY / "action.yml").read_text(), yaml.BaseLoader)
        assert inputs.keys() <= action["inputs"].keys()
        defaults = {key: expand(each["default"], self.context) for key, each in action["inputs"].items()}
        context = {"inputs": {**defaults, **inputs}, "steps": {}}
        passed = self.run_steps(action["runs"]["steps"], context, {**env, "GITHUB_ACTION_PATH": str(REPOSITORY)})
        return passed, {key: expand(each["value"], context) for key, each in action["outputs"].items()}

    def upload(self, inputs):
        artifact = self.actions.artifacts / inputs["name"]
        artifact.mkdir(parents=True)
        patterns = inputs["path"].split()
        # The artifact's root is the common ancestor of what comes before any wildcard.
        root = Path(os.path.commonpath([self.workspace / pattern.split("*")[0] for pattern in patterns]))
        root = root if root.is_dir() else root.parent
        for path in (path for pattern in patterns for path in self.workspace.glob(pattern)):
            copy = artifact / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(path, copy, dirs_exist_ok=True) if path.is_dir() else shutil.copy(path, copy)

    def download(self, inputs):
        for artifact in self.actions.artifacts.iterdir():
            if fnmatch.fnmatch(artifact.name, inputs.get("name") or inputs["pattern"]):
                shutil.copytree(
                    artifact,
                    self.workspace / inputs.get("path", "") / ("" if "name" in inputs else artifact.name),
                    dirs_exist_ok=True,
                )

    def save(self, inputs):
        self.actions.cache[inputs["key"]] = (self.workspace / inputs["path"]).read_bytes()

    def restore(self, inputs):
        for key, content in self.actions.cache.items():
            if key.startswith(inputs["restore-keys"]):
                (self.workspace / inputs["path"]).write_bytes(content)


class Actions:
    def __init__(self, directory, context, env=None, wrapper=()):
        self.directory, self.context, self.env, self.wrapper = directory, context, env or {}, wrapper
        self.cache, self.runs = {}, 0

    def run(self, text):
        """Gives each job's `result`, `outputs` and `runs`, one for each cell of its matrix."""
        self.runs += 1
        home = self.directory / f"run{self.runs}"
        self.artifacts, done = home / "artifacts", {}
        github = {**self.context.get("github", {}), "run_id": self.runs, "run_attempt": 1}
        self.env |= {
            "GITHUB_SERVER_URL": "http://127.0.0.1:1",
            "GITHUB_REPOSITORY": "team/images",
            "GITHUB_RUN_ID": str(self.runs),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_WORKFLOW_REF": "team/images/.github/workflows/w.yml@refs/heads/main",
        }
        for name, job in yaml.load(text, yaml.BaseLoader)["jobs"].items():
            needs = job.get("needs", [])
            context = {
                **self.context,
                "github": github,
                "needs": {each: vars(done[each]) for each in ([needs] if isinstance(needs, str) else needs)},
            }
            state = done[name] = SimpleNamespace(result="skipped", outputs={}, runs=[])
            if not is_due(job, context, any(each["result"] != "success" for each in context["needs"].values())):
                continue
            matrix = expand(job.get("strategy", {}).get("matrix", {}), context)
            state.result = "success"
            for index, cell in enumerate(
                matrix.get("include")
                or [dict(zip(matrix, values, strict=True)) for values in itertools.product(*matrix.values())]
            ):
                run = Job(self, home / f"{name}{index}", {**context, "matrix": cell, "strategy": {"job-index": index}})
                assert expand(job["runs-on"], run.context)
                state.result = state.result if run.run_steps(job["steps"], run.context, {}) else "failure"
                state.outputs = expand(job.get("outputs", {}), run.context)
                state.runs.append(run)
                print(f"--- {name} {index}\n{run.log}")
        return done
