"""Loopback stand-ins for GitHub's REST API and for S3, over real git repositories."""

import hashlib
import itertools
import json
import re
import subprocess
import time
import urllib.parse

from helpers.git import git, git_over_http
from helpers.registry import sha256
from helpers.server import Reply, Server


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def json_reply(document, status=200, **headers):
    return Reply(
        status, {name.replace("_", "-"): value for name, value in headers.items()}, json.dumps(document).encode()
    )


class Bucket(Server):
    """As S3 does, it answers 403 for a missing key, reads a bare `+` as a space, and refuses a stray login."""

    def __init__(self):
        super().__init__()
        self.objects = {}
        self.url = f"http://{self.host}"

    def put(self, key, data):
        self.objects[key] = data.encode() if isinstance(data, str) else data
        return f"{self.url}/{key}"

    def default(self, request):
        data = self.objects.get(urllib.parse.unquote_plus(request.path[1:]))
        if "Authorization" in request.headers:
            return Reply(400)
        if data is None:
            return Reply(403, body=b"<Error><Code>AccessDenied</Code></Error>")
        return Reply(200, {"ETag": f'"{hashlib.md5(data).hexdigest()}"'}, data)


class GitHub(Server):
    """The repository OWNER/NAME is the git repository at `root`/OWNER/NAME, and `web` serves it to git."""

    TOKEN = "ghp_hush"

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.url = f"http://{self.host}/api/v3"
        self.web = Server()
        self.web.rules.append(git_over_http(root))
        self.blobs = Bucket()
        self.runs = []
        self.ids = itertools.count(2**33)
        self.largest_page = 100
        self.order = lambda runs: sorted(runs, key=lambda run: run["created_at"], reverse=True)

    def close(self):
        self.web.close()
        self.blobs.close()
        super().close()

    def add_run(
        self,
        repo,
        workflow,
        commit,
        state="success",
        event="push",
        branch="main",
        created=None,
        jobs=None,
        artifacts=None,
        expired=(),
        **fields,
    ):
        """`jobs` maps names to states, and `artifacts` names to zips. Returns the run's id."""

        def status(state):
            done = state not in ("queued", "in_progress")
            return {"status": "completed" if done else state, "conclusion": state if done else None}

        run = {
            "id": next(self.ids),
            "repo": repo,
            "path": f".github/workflows/{workflow}",
            "head_sha": commit,
            "head_branch": branch,
            "event": event,
            **status(state),
            **fields,
            "artifacts": [],
            "created_at": stamp(created or 1_700_000_000 + 60 * len(self.runs)),
            "jobs": [{"id": next(self.ids), "name": name, **status(each)} for name, each in (jobs or {}).items()],
        }
        for name, data in (artifacts or {}).items():
            run["artifacts"].append(
                {
                    "id": next(self.ids),
                    "name": name,
                    "size_in_bytes": len(data),
                    "digest": sha256(data),
                    "expired": name in expired,
                }
            )
            self.blobs.put(str(run["artifacts"][-1]["id"]), data)
        self.runs.append(run)
        return run["id"]

    def default(self, request):
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        if request.headers.get("Authorization") not in (None, f"Bearer {self.TOKEN}"):
            return json_reply({"message": "Bad credentials"}, 401)
        routes = {
            r"commits/(.+)": self.commit_id,
            r"git/commits/(\w+)": self.commit,
            r"contents/(.+)": self.contents,
            r"actions(?:/workflows/(.+))?/runs": self.list_runs,
            r"actions/runs/(\d+)/(jobs|artifacts)": self.list_of_run,
            r"actions/artifacts/(\d+)/zip": self.download,
            r"actions/(runs|jobs)/(\d+)": self.one,
            r"compare/(\w+)\.\.\.(\w+)": self.compare,
        }
        for pattern, route in routes.items():
            found = re.fullmatch(rf"/api/v3/repos/([^/]+/[^/]+)/{pattern}", urllib.parse.unquote(request.path))
            if found and (self.root / found[1]).exists():
                try:
                    return route(request, *found.groups())
                except subprocess.CalledProcessError:
                    break
        return json_reply({"message": "Not Found"}, 404)

    def page(self, request, key, items):
        query = {name: values[0] for name, values in request.query.items()}
        size, number = min(int(query.get("per_page", 30)), self.largest_page), int(query.get("page", 1))
        links = {"first": 1} | ({"next": number + 1} if number * size < min(len(items), 1000) else {})
        link = ", ".join(
            f'<http://{self.host}{request.path}?{urllib.parse.urlencode(query | {"page": page})}>; rel="{rel}"'
            for rel, page in links.items()
        )
        return json_reply({"total_count": len(items), key: items[(number - 1) * size : number * size]}, Link=link)

    def commit_id(self, request, repo, ref):
        assert request.headers["Accept"] == "application/vnd.github.sha"
        try:
            return Reply(
                200, body=git(self.root / repo, "rev-parse", "--verify", "--quiet", ref + "^{commit}").encode()
            )
        except subprocess.CalledProcessError:
            return json_reply({"message": f"No commit found for SHA: {ref}"}, 422)

    def commit(self, request, repo, commit):
        return json_reply(
            {
                "sha": commit,
                "committer": {"date": stamp(int(git(self.root / repo, "show", "-s", "--format=%ct", commit)))},
            }
        )

    def compare(self, request, repo, base, head):
        lines = [
            line.split()
            for line in git(self.root / repo, "rev-list", "--parents", "--reverse", f"{base}..{head}").splitlines()
        ]
        return self.page(
            request, "commits", [{"sha": ids[0], "parents": [{"sha": each} for each in ids[1:]]} for ids in lines]
        )

    def contents(self, request, repo, path):
        name = f"{request.query['ref'][0]}:{path}"
        if git(self.root / repo, "cat-file", "-t", name) == "blob":
            assert request.headers["Accept"] == "application/vnd.github.raw+json"
            return Reply(200, body=subprocess.check_output(["git", "-C", self.root / repo, "cat-file", "blob", name]))
        entries = [line.split() for line in git(self.root / repo, "ls-tree", name).splitlines()]
        return json_reply(
            [{"name": name, "sha": id, "type": "dir" if kind == "tree" else "file"} for _, kind, id, name in entries]
        )

    def list_runs(self, request, repo, workflow):
        wanted = {
            field: request.query[name][0]
            for name, field in [("branch", "head_branch"), ("event", "event"), ("head_sha", "head_sha")]
            if name in request.query
        }
        wanted |= {"repo": repo} | ({"path": f".github/workflows/{workflow}"} if workflow else {})
        runs = [run for run in self.runs if all(run[field] == value for field, value in wanted.items())]
        return self.page(
            request,
            "workflow_runs",
            [{k: v for k, v in run.items() if k not in ("repo", "jobs", "artifacts")} for run in self.order(runs)],
        )

    def list_of_run(self, request, repo, run_id, key):
        return self.page(request, key, next(run for run in self.runs if run["id"] == int(run_id))[key])

    def one(self, request, repo, kind, number):
        jobs = [job | {"run_id": run["id"]} for run in self.runs for job in run["jobs"]]
        found = [each for each in (jobs if kind == "jobs" else self.runs) if each["id"] == int(number)]
        return json_reply(found[0]) if found else json_reply({"message": "Not Found"}, 404)

    def download(self, request, repo, artifact_id):
        if "Authorization" not in request.headers:
            return json_reply({"message": "Requires authentication"}, 401)
        artifact = next(each for run in self.runs for each in run["artifacts"] if each["id"] == int(artifact_id))
        if artifact["expired"]:
            return json_reply({"message": "Artifact has expired"}, 410)
        return Reply(302, {"Location": f"{self.blobs.url}/{artifact_id}?signature=hush"})
