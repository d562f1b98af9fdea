"""A project whose nights go wrong in known ways."""

import json

from helpers.archives import file, shell_layer, tar
from helpers.git import commit, git_over_http
from helpers.nights import days_ago


def speed_check(name="speed", **keys):
    return {
        "name": name,
        "run": f"echo speed $(cat /src/{name})",
        "metrics": [{"name": "rate", "pattern": r"speed (\d+)", "unit": "it/s"}],
        **keys,
    }


class Project:
    """Its recipe checks out `main` over a base whose tag can move, and publishes a dated and a floating tag."""

    def __init__(self, graft, server, bases, target):
        self.graft, self.target, self.bases = graft, target, bases
        self.checkout = graft.directory / "repositories/app"
        server.rules.append(git_over_http(self.checkout.parent))
        self.url = f"http://{server.host}/app"
        self.commits = []
        self.put_base("first")

    def put_base(self, flavour):
        self.bases.put_image([shell_layer(), tar(file("etc/flavour", flavour))])

    def commit(self, **files):
        files = {name: str(text) for name, text in files.items()}
        self.commits.append(commit(self.checkout, files, time=1_700_000_000 + len(self.commits)))
        return self.commits[-1]

    def recipe(self, *checks, steps=(), **keys):
        return self.graft.recipe(
            self.bases.name,
            {"git": {"url": "${{ inputs.app.url }}", "ref": "${{ inputs.app.commit }}", "to": "/src"}},
            *steps,
            params={"commit": "main", "night": "0"},
            inputs={"app": {"git": {"url": self.url + ".git", "ref": "${{ params.commit }}"}}},
            checks=checks,
            publish={"to": self.target.name, "tags": ["night-${{ params.night }}"], "floating": ["nightly"]},
            **keys,
        )

    def publish(self, night, *flags, status=0):
        self.graft.run("publish", "recipe.yaml", "--set", f"night={night}", *flags, status=status)
        return self.graft.results()["digest"]

    def record(self, age, *flags, status=0, results="graft-results"):
        arguments = ["--history", "h.json", "--record", "--date", days_ago(age), *flags]
        return self.graft.json("report", results, *arguments, status=status)

    def night(self, age, status=0):
        digest = self.publish(age, status=status)
        self.record(age, status=status)
        return digest

    def triage(self, *flags, status=3):
        found = self.graft.json("triage", "graft-results", "--history", "h.json", *flags, status=status)
        return {finding["cell"]: finding for finding in found["findings"]}

    def edit_results(self, change, directory="graft-results"):
        path = self.graft.directory / directory / "result.json"
        results = json.loads(path.read_text())
        change(results)
        path.write_text(json.dumps(results))
