"""Seeded random nights, held against a model of "may this be green?" that shares nothing with graft."""

import json
import random
import shutil
import time
from collections import Counter
from dataclasses import dataclass

import pytest

from helpers.checks import junit
from helpers.graft import digest_of
from helpers.nights import days_ago

CELLS = ["a", "b"]
NIGHTS = 14

# What a cell's harness does: the JUnit that it writes and its exit status.
BEHAVIOURS = {
    "passes": (junit(racy="pass", other="pass"), 0),
    "skips one": (junit(racy="pass", other="skipped"), 0),
    "skips all": (junit(racy="skipped", other="skipped"), 0),
    "racy fails": (junit(racy="failure", other="pass"), 1),
    "other fails in silence": (junit(racy="pass", other="failure"), 0),
    "is aborted": ('<testsuite><testcase name="other"/><testcase time="0"/></testsuite>', 0),
    "miscounts": ('<testsuite errors="1"><testcase name="other"/></testsuite>', 0),
    "is killed": (junit(racy="failure", other="pass"), 137),
}


@dataclass(frozen=True)
class Cell:
    behaviour: str = "passes"
    excuse: str = ""  # "cell", "case" or "expired"
    sequel: str = ""  # a second command, "true" or "false", that a known-bad entry must not hide
    latency: int = 10

    def is_measured(self):
        return self.excuse != "cell"

    def may_pass(self):
        if self.excuse == "cell":
            return True
        if self.behaviour == "racy fails":
            return self.excuse == "case" and not self.sequel
        return self.behaviour in ("passes", "skips one") and self.sequel != "false"


def random_cell(dice):
    return Cell(
        behaviour=dice.choice(list(BEHAVIOURS) + ["racy fails"] * 3) if dice.random() < 0.3 else "passes",
        excuse=dice.choice(["", "", "", "case", "case", "case", "cell", "expired"]),
        sequel=dice.choice([""] * 9 + ["true", "true", "false"]),
        latency=dice.choice([10] * 6 + [15]),
    )


def write_recipe(graft, base, to, cells, build):
    """All that a cell does is in the image, so the same cells and build give the same digest."""
    known_bad = []
    for name, cell in cells.items():
        document, status = BEHAVIOURS[cell.behaviour]
        graft.write(f"image/{name}", f"echo latency {cell.latency}; echo '{document}' > /tmp/a.xml; exit {status}")
        if cell.excuse:
            until = "2001-01-01" if cell.excuse == "expired" else "2999-01-01"
            case = {"case": "racy"} if cell.excuse == "case" else {}
            known_bad.append({"check": name, "reason": "Races", "until": until, **case})
    graft.write("image/build", build)
    checks = [
        {
            "name": name,
            "run": f"sh /image/{name} | cat\n{cell.sequel}",
            "junit": "/tmp/a.xml",
            "metrics": [{"name": "latency", "pattern": r"latency (\d+)", "unit": "ms"}],
        }
        for name, cell in cells.items()
    ]
    keys = {"checks": checks, "known-bad": known_bad, "publish": {"to": to, "floating": ["latest"]}}
    return graft.recipe(base.name, {"copy": {"from": "image", "to": "/image"}}, **keys)


def outcome(process):
    _, errors = process.communicate(timeout=120)
    assert process.returncode in (0, 3), errors
    return process.returncode == 0


class Team:
    """Runs nights, and asserts after each that the tag and the report are what the model allows."""

    def __init__(self, graft, base, target, proxy, seed):
        self.graft, self.base, self.target, self.to = graft, base, target, proxy.name(target)
        self.dice = random.Random(seed)
        self.cells, self.build, self.latest = {name: Cell() for name in CELLS}, "first", None
        self.seen = Counter()
        delays = random.Random(seed)
        proxy.rules.append(lambda r: time.sleep(delays.random() * 0.03) if "/manifests/" in r.path else None)

    def recipe(self):
        return write_recipe(self.graft, self.base, self.to, self.cells, self.build)

    def in_one_job(self):
        published = self.graft.start("publish", self.recipe(), "--results", "results")
        is_green = outcome(published)
        result = json.loads((self.graft.directory / "results/result.json").read_text())
        return is_green, result["digest"], CELLS

    def on_runners(self):
        digest = digest_of(self.graft.run("publish", self.recipe(), "--stage", "--results", "stage"))
        answered = self.dice.choice([CELLS, CELLS, CELLS[:1], CELLS[1:]])
        for name in answered:
            outcome(self.graft.start("check", "stage/stage.json", "--cell", name, "--results", f"results/{name}"))
        return outcome(self.graft.start("promote", "stage/stage.json", "results")), digest, answered

    def race(self):
        """Two good images are promoted at once, and the one that was staged later must win."""
        self.cells = {name: Cell() for name in CELLS}
        for rival in ("old", "new"):
            shutil.rmtree(self.graft.directory / "results", ignore_errors=True)
            self.build += rival
            digest = digest_of(self.graft.run("publish", self.recipe(), "--stage", "--results", rival))
            self.graft.run("check", f"{rival}/stage.json", "--results", "results")
            shutil.copy(self.graft.directory / "results/result.json", self.graft.directory / rival)
        order = self.dice.sample(["old", "new"], 2)
        racers = [self.graft.start("promote", f"{rival}/stage.json", rival) for rival in order]
        self.seen["race"] += 1
        return all([outcome(each) for each in racers]), digest, CELLS

    def night(self, number, run):
        shutil.rmtree(self.graft.directory / "results", ignore_errors=True)
        is_green, digest, answered = run()
        story = f"night {number}, {run.__name__}, answered by {answered}: {self.cells}"
        may_tag = all(
            cell.may_pass() if name in answered else cell.excuse == "cell" for name, cell in self.cells.items()
        )
        assert is_green == may_tag, story
        self.latest = digest if may_tag else self.latest
        assert self.target.tags()["latest"] == self.latest, story

        is_slow = any(cell.latency > 10 and cell.is_measured() for cell in self.cells.values())
        flags = ["--history", "h.json", "--record", "--no-diff", "--date", days_ago(NIGHTS - number)]
        assert outcome(self.graft.start("report", "results", *flags)) == (may_tag and not is_slow), story
        self.seen["green" if may_tag and not is_slow else "red"] += 1


@pytest.mark.parametrize("seed", [*range(6), *[pytest.param(seed, marks=pytest.mark.soak) for seed in range(6, 100)]])
def test_no_night_is_green_without_the_evidence(graft, base, hub, target, serve, seed):
    team = Team(graft, base, target, serve(hub), seed)
    team.night(0, team.in_one_job)
    kinds = ["quiet", "race", "one job", "runners", "runners"] * 3
    for number, kind in enumerate(team.dice.sample(kinds, NIGHTS - 1), start=1):
        if kind != "quiet":
            team.cells, team.build = {name: random_cell(team.dice) for name in CELLS}, str(number)
        team.night(number, {"race": team.race, "runners": team.on_runners}.get(kind, team.in_one_job))
    assert team.seen["green"] > 1 and team.seen["red"] > 0 and team.seen["race"] > 0, team.seen
