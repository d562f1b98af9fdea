"""`triage`, on nights with planted faults."""

import shutil
import signal

import pytest

from helpers.archives import file, tar, tar_of_directory, wheel
from helpers.git import commit, git
from helpers.machine import eventually
from helpers.mornings import speed_check
from helpers.server import Reply

ANSWER = {"name": "answer", "run": "echo computing; cat /src/answer; test $(cat /src/answer) = 42"}
FLAVOUR = {"name": "flavour", "run": "test $(cat /etc/flavour) = first"}


def played(name, graft, outcomes):
    """A check that takes one outcome a run from a list on the host, whatever the image, and then passes."""
    graft.write(f"state/{name}/outcomes", outcomes + " pass" * 99)
    return {
        "name": name,
        "mounts": [{"host": f"state/{name}", "to": "/s"}],
        "run": 'set -- $(cat /s/outcomes); now=$1; shift; echo "$@" > /s/outcomes; test $now = pass',
    }


def causes(findings):
    return {cell: (each["verdict"], each["cause"], each["first_bad"]) for cell, each in findings.items()}


@pytest.mark.parametrize("recipe", [[], ["--recipe", "recipe.yaml"]])
def test_one_triage_names_five_faults_among_32_commits(graft, project, recipe):
    runner = {"name": "runner", "mounts": [{"host": "state/driver", "to": "/d"}], "run": "test -e /d/loaded"}
    graft.write("state/driver/loaded", "")
    project.recipe(speed_check(), ANSWER, FLAVOUR, runner, played("unsteady", graft, "pass fail fail fail pass"))
    project.commit(speed=100, answer=42)
    project.night(2)
    for number in range(1, 33):
        project.commit(speed=(80 if number >= 11 else 100) + number % 2, answer=41 if number >= 23 else 42)
    project.put_base("second")
    (graft.directory / "state/driver/loaded").unlink()
    project.night(1, status=3)
    project.publish(0, status=3)
    # The image was never pushed, and the world has moved on since.
    project.put_base("first")
    project.commit(speed=100, answer=42)
    graft.use_empty_store()

    found = project.triage(*recipe, "-o", "issue.md", "--jobs", "2")
    assert causes(found) == {
        "speed": ("confirmed", "commit", project.commits[11]),
        "answer": ("confirmed", "commit", project.commits[23]),
        "flavour": ("confirmed", "base", None),
        "runner": ("environment", "runner", None),
        "unsteady": ("flaky", "none", None),
    }
    answer = found["answer"]
    assert (answer["subject"], answer["author"], answer["log_tail"]) == ("A change", "test", "computing\n41")
    assert answer["since"]["time"] < graft.results()["started"][:10]
    page = (graft.directory / "issue.md").read_text()
    assert f"]({project.url}/commit/{project.commits[23]})" in page and "```text\ncomputing\n41\n```" in page
    assert graft.out(*answer["repro"].split()[1:], "--rm", "--", "cat", "/src/answer") == "41"
    assert graft.json("report", "graft-results", status=3)["tests"]["failed"] == 4, "the trials are no results"


def test_it_goes_on_after_an_interruption_but_not_after_its_end(graft, project):
    project.recipe(ANSWER)
    project.commit(answer=42)
    project.night(1)
    for number in range(1, 9):
        project.commit(answer=41 if number >= 3 else 42)
    project.publish(0, status=3)
    process = graft.start("triage", "graft-results", "--history", "h.json")
    eventually(lambda: len(list(graft.directory.glob("graft-results/triage/**/result.json"))) >= 7)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert project.triage()["answer"]["first_bad"] == project.commits[3]
    assert graft.last_stderr.count("taking the result") >= 7
    project.triage()
    assert "taking the result" not in graft.last_stderr


def test_no_commit_is_blamed_for_a_flaky_test_that_misleads_the_search(graft, project):
    """The night and its reruns fail, the good image passes, and the search sees a clean step."""
    project.recipe(played("luck", graft, "pass fail" + " fail pass" * 3 + " pass pass"))
    project.commit(a=0)
    project.night(1)
    project.commit(a=1)
    project.commit(a=2)
    project.publish(0, status=3)
    luck = project.triage()["luck"]
    assert (luck["cause"], luck["first_bad"]) == ("unknown", None) and "good when tried again" in luck["reason"]


def test_commits_that_cannot_be_built_leave_suspects(graft, project):
    project.recipe(ANSWER, steps=[{"run": "test $(cat /src/builds) = yes"}])
    project.commit(answer=42, builds="yes")
    project.night(1)
    for answer, builds in [(42, "yes"), (42, "no"), (41, "no"), (41, "yes"), (41, "yes")]:
        project.commit(answer=answer, builds=builds)
    project.publish(0, status=3)
    graft.use_empty_store()
    found = project.triage()["answer"]
    assert (found["verdict"], found["first_bad"], found["suspects"]) == ("confirmed", None, project.commits[2:5])


def test_a_commit_that_breaks_the_setup_is_found(graft, project):
    project.recipe({"name": "c", "setup": ["test $(cat /src/ready) = yes"], "run": "true"})
    project.commit(ready="yes")
    project.night(1)
    for ready in ["yes", "no", "no"]:
        project.commit(ready=ready)
    project.publish(0, status=3)
    assert causes(project.triage()) == {"c": ("confirmed", "commit", project.commits[2])}


def test_the_second_of_two_repositories_is_found(graft, project):
    library = graft.directory / "library"
    project.recipe(
        {"name": "c", "run": "test $(cat /lib/version) -lt 3"}, steps=[{"git": {"url": "library", "to": "/lib"}}]
    )
    project.commit(a=0)
    commit(library, {"version": "0"})
    project.night(1)
    project.commit(a=1)
    versions = [commit(library, {"version": str(number)}) for number in range(1, 6)]
    project.publish(0, status=3)
    assert "name it with --recipe" in project.triage()["c"]["reason"]
    assert causes(project.triage("--recipe", "recipe.yaml")) == {"c": ("confirmed", "commit", versions[2])}


def test_a_merge_is_compared_with_its_own_parent(graft, project):
    """The last good commit came in through the merge's second parent, and the first has the fault already."""
    project.recipe(ANSWER)
    project.commit(answer=42)
    git(project.checkout, "checkout", "-qb", "side")
    good = project.commit(other=1)
    project.publish(1, "--set", f"commit={good}")
    project.record(1)
    git(project.checkout, "checkout", "-q", "main")
    broken = project.commit(answer=41)
    git(project.checkout, "merge", "-q", "--no-edit", "side")
    project.publish(0, status=3)
    assert project.triage()["answer"]["first_bad"] == broken


def test_a_dependency_is_told_from_a_base_and_a_commit_that_changed_with_it(graft, project, python_root):
    def night(version):
        shutil.rmtree(graft.directory / "dist", ignore_errors=True)
        wheel(graft.directory / "dist", "helper", version, {"helper.py": f"assert {version} < 2"})
        project.bases.put_image([tar_of_directory(python_root), tar(file("etc/flavour", version))], compression="zstd")
        project.commit(a=version)

    project.recipe({"name": "c", "run": "python3 -m helper"}, steps=[{"wheel": "dist/*.whl"}])
    night("1.0")
    project.night(1)
    night("2.0")
    project.publish(0, status=3)
    found = project.triage("--recipe", "recipe.yaml")["c"]
    assert (found["cause"], found["first_bad"]) == ("dependency", None) and "helper-2.0" in found["reason"]


def test_a_changed_check_is_not_blamed_on_the_runner(graft, project):
    project.recipe(ANSWER)
    project.commit(answer=42)
    project.night(1)
    project.recipe({**ANSWER, "run": "test $(cat /src/answer) = 43"})
    project.publish(0, status=3)
    assert causes(project.triage()) == {"answer": ("environment", "check", None)}


def test_a_cell_that_did_not_start_on_its_runner_and_passes_here(graft, project):
    project.recipe({"name": "c", "mounts": [{"host": "models", "to": "/m"}], "run": "true"})
    project.commit(a=0)
    project.publish(0, status=3)
    graft.write("models/weights", "")
    assert causes(project.triage()) == {"c": ("environment", "runner", None)}


def test_what_cannot_be_told_is_said(graft, project):
    project.recipe(ANSWER)
    project.commit(answer=41)
    project.publish(0, status=3)
    found = project.triage()["answer"]
    assert "there is no history h.json" in graft.last_stderr
    assert found["verdict"] == "confirmed" and "no earlier build is known" in found["reason"]

    project.edit_results(lambda results: [results.pop(key) for key in ("lock", "recipe")])
    assert "has no lock" in project.triage()["answer"]["reason"]
    graft.use_empty_store()
    found = project.triage()["answer"]
    assert found["verdict"] == "error" and "no lock to build it from" in found["reason"] and found["log_tail"]

    graft.write("empty/notes.txt", "")
    graft.fails("triage", "empty", saying="holds no result.json")


def test_an_expired_download_is_named(graft, project, serve):
    server, is_there = serve(), [True]
    server.rules.append(lambda _: Reply(200, {"ETag": '"a"'}, tar(file("a", ""))) if is_there else Reply(404))
    project.recipe(ANSWER, steps=[{"unpack": {"from": f"http://{server.host}/a.tar", "to": "/a"}}])
    project.commit(answer=41)
    project.publish(0, status=3)
    is_there.clear()
    graft.use_empty_store()
    found = project.triage()["answer"]
    assert found["verdict"] == "error" and "an input is gone" in found["reason"]


def test_rerun_builds_an_image_that_was_never_pushed(graft, project):
    project.recipe(ANSWER, steps=[{"run": "date +%N > /built"}])
    project.commit(answer=41)
    project.publish(0, status=3)
    project.commit(answer=42)
    graft.use_empty_store()
    assert graft.out("rerun", "graft-results", "--repeat", "1", status=3).startswith("confirmed")


def test_bisect_takes_tags_images_and_results_as_its_ends(graft, project):
    project.recipe(ANSWER)
    project.commit(answer=42)
    good = project.publish(1)
    for answer in [42, 41, 41]:
        project.commit(answer=answer)
    project.publish(0, status=3)
    for end in ["night-1", f"{project.target.name}:nightly", f"{project.target.name}@{good}"]:
        found = graft.json("bisect", "recipe.yaml", "--good", end, "--bad", "graft-results")
        assert (found["first_bad"], found["author"]) == (project.commits[2], "test")
    graft.fails("bisect", "recipe.yaml", "--good", "night-9", "--bad", "main", saying=["--good", "night-9"])


def test_the_page_of_many_findings_fits_an_issue(graft, base):
    noisy = "for i in $(seq 12); do printf '``` @team %0300d\\n' 0; done; false"
    cells = [{"id": str(number)} for number in range(24)]
    recipe = graft.recipe("scratch", checks=[{"name": "c", "matrix": cells, "run": noisy}])
    graft.run("check", base.name, "--recipe", recipe, "--jobs", "4", status=3)
    graft.run("triage", "graft-results", "--repeat", "1", "--jobs", "4", "-o", "issue.md", status=3)
    page = (graft.directory / "issue.md").read_text()
    assert 40_000 < len(page) < 65_536 and "````text" in page and "more, which the JSON has" in page


@pytest.fixture
def fetched(graft, project, serve):
    """What a command of the build downloads, with no pin. A good night has had 42."""
    server, answer = serve(), ["42"]
    server.rules.append(lambda _: Reply(200, {}, answer[0].encode()))
    fetch = {"run": f"busybox wget -Y off -qO /answer http://{server.host}/answer"}
    project.recipe({"name": "c", "run": "test $(cat /answer) = 42"}, steps=[fetch])
    project.commit(a=0)
    project.night(1)
    return answer


@pytest.mark.parametrize("commits, flavour", [(3, "first"), (0, "second")])
def test_a_broken_download_is_blamed_on_neither_a_commit_nor_the_base(project, fetched, commits, flavour):
    """The store still has the good night's download, in its cache of commands."""
    fetched[0] = "41"
    project.put_base(flavour)
    for number in range(commits):
        project.commit(a=number + 1)
    project.publish(0, status=3)
    assert causes(project.triage()) == {"c": ("confirmed", "dependency", None)}


def test_an_image_that_comes_out_otherwise_clears_nothing(graft, project, fetched):
    fetched[0] = "41"
    project.commit(a=1)
    project.publish(0, status=3)
    fetched[0] = "42"
    graft.use_empty_store()
    assert causes(project.triage()) == {"c": ("error", "unknown", None)}
    assert graft.out("rerun", "graft-results", status=3).startswith("error")


def test_a_check_that_is_told_its_commit_is_told_the_good_images(project):
    run = "test $(cat /src/.git/HEAD) = $COMMIT; " + ANSWER["run"]
    project.recipe({**ANSWER, "env": {"COMMIT": "${{ inputs.app.commit }}"}, "run": run})
    project.commit(answer=42)
    project.night(1)
    for answer in (42, 41, 41):
        project.commit(answer=answer)
    project.publish(0, status=3)
    assert causes(project.triage()) == {"answer": ("confirmed", "commit", project.commits[2])}


@pytest.mark.parametrize("edit", ["step", "Dockerfile"])
def test_an_edit_of_the_recipe_is_named(graft, project, edit):
    def night(place):
        graft.write("files/answer", "42")
        graft.write("Dockerfile", f"FROM {project.bases.name}\nCOPY files /{place if edit == 'Dockerfile' else 'a'}\n")
        step = {"copy": {"from": "files", "to": "/" + (place if edit == "step" else "a")}}
        checks = [{"name": "c", "run": "test -e /a/answer"}]
        base, steps = ({"dockerfile": "Dockerfile"}, []) if edit == "Dockerfile" else (project.bases.name, [step])
        graft.recipe(base, *steps, params={"night": ""}, checks=checks, publish={"to": project.target.name})

    night("a")
    project.night(1)
    night("b")
    project.publish(0, status=3)
    assert causes(project.triage()) == {"c": ("confirmed", "recipe", None)}
