"""Where a report leads, and what it remembers of earlier nights."""

import re

from helpers.checks import junit
from helpers.mornings import speed_check
from helpers.nights import days_ago


def test_a_report_leads_to_logs_commits_and_the_next_command(graft, project):
    project.recipe(speed_check(), {"name": "unit", "run": "echo '<b>boom'; test $(cat /src/answer) = 42"})
    project.commit(speed=100, answer=42)
    good = project.night(3)
    assert graft.json("report", "graft-results")["next"] == ""
    assert "night-3, nightly" in graft.out("report", "graft-results")
    project.commit(speed=80, answer=41)
    project.night(2, status=3)
    project.commit(other=1)
    project.publish(1, status=3)
    found = project.record(1, "-o", "out/r.html", "-o", "out/r.md", status=3)
    assert found["next"] == "graft triage graft-results --history h.json"
    assert [each["commit"] for each in found["commits"]] == project.commits[:0:-1]
    assert found["failures"][0]["since"]["time"].startswith(days_ago(2))
    assert found["regressions"][0]["since"]["time"].startswith(days_ago(2))
    html = (graft.directory / "out/r.html").read_text()
    links = set(re.findall(r'href="([^"]+)"', html))
    assert {
        "../graft-results/logs/unit.log",
        *[f"{project.url}/commit/{each}" for each in project.commits[1:]],
    } <= links
    assert "<pre>&lt;b&gt;boom</pre>" in html and good in html and "<th>GPU" not in html and "best peer" not in html
    assert "(../graft-results/logs/unit.log)" in (graft.directory / "out/r.md").read_text()


def test_a_result_cannot_put_another_file_into_the_report(graft, project):
    project.recipe({"name": "unit", "run": "false"})
    project.commit(a=0)
    project.publish(0, status=3)
    secret = graft.write("private.txt", "not for an issue")
    (graft.directory / "graft-results/logs/link.log").symlink_to(secret)
    for log in ["../private.txt", str(secret), "logs/link.log"]:
        project.edit_results(lambda results, log=log: results["checks"][0].update(log=log))
        graft.run("report", "graft-results", "-o", "r.md", status=3)
        assert "not for an issue" not in (graft.directory / "r.md").read_text()


def test_flaky_tests_are_told_from_one_that_broke_and_was_mended(graft):
    for age, (unsteady, mended) in enumerate(["pp", "fp", "pf", "pf", "fp", "pp"]):
        outcomes = {"p": "pass", "f": "failure"}
        graft.write("test.xml", junit(unsteady=outcomes[unsteady], mended=outcomes[mended]))
        arguments = ["--history", "h.json", "--record", "--date", days_ago(9 - age)]
        found = graft.json("report", "test.xml", *arguments, status=3 * ("f" in unsteady + mended))
    assert [(each["test"], each["failures"], each["nights"]) for each in found["flaky"]] == [("t.A::unsteady", 2, 6)]


def test_a_history_is_shown_by_itself(graft, project):
    project.recipe(speed_check())
    for age, speed in [(3, 100), (2, 101), (1, 80)]:
        project.commit(speed=speed)
        project.publish(age)
        project.record(age, status=3 * (speed == 80))
    before = (graft.directory / "h.json").read_text()
    found = graft.json("report", "--history", "h.json", "-o", "h.html", status=3)
    assert [(night["commit"], night["regressions"]) for night in found["nights"]] == list(
        zip(project.commits, [0, 0, 1], strict=True)
    )
    assert (graft.directory / "h.html").read_text().count("<circle") == 3
    assert (graft.directory / "h.json").read_text() == before
    graft.fails("report", "--history", "h.json", "--record", saying="RESULT")


def test_a_logs_end_loses_its_colours_and_joins_no_secret(graft, base):
    run = r"printf '\033[31mFAILED\033[0m s3cr3t\033[0mvalue123456 \377\n'; false"
    recipe = graft.recipe("scratch", checks=[{"name": "c", "secrets": ["KEY"], "run": run}])
    graft.run("check", base.name, "--recipe", recipe, status=3, env={"KEY": "s3cr3tvalue123456"})
    graft.run("report", "graft-results", "-o", "r.md", status=3)
    assert "\nFAILED *** \ufffd\n" in (graft.directory / "r.md").read_text()
