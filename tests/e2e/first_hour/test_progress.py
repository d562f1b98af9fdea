"""What a person sees while graft works, and in its tables."""

import contextlib
import json
import os
import pty
import re
import termios
import threading

import pytest

from helpers.archives import file, tar
from helpers.git import commit
from helpers.lazy import noise
from helpers.server import Once
from helpers.steps import outcomes

TIME = r"[\d.]+ s"
SIZE = r"[\d.]+ [kM]?B"
UNITS = {"B": 1, "kB": 1e3, "MB": 1e6}


def on_terminal(graft, *arguments, columns=80, watch=lambda shown: None):
    """Gives all that was written to a terminal of that width."""
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, columns))
    process = graft.start(*arguments, stdout=writer, stderr=writer, env={"TERM": "xterm"})
    os.close(writer)
    shown = b""
    with contextlib.suppress(OSError):  # which is how a terminal says that it is closed
        while part := os.read(reader, 1 << 16):
            shown += part
            watch(shown.decode(errors="replace"))
    os.close(reader)
    process.communicate()
    assert process.returncode == 0, shown
    return shown.decode().replace("\r", "")


def rows_of(shown):
    return re.sub(r"\x1b\[[?\d;]*[A-Za-z]", "", shown).splitlines()


def lines_with(start, text):
    return [line for line in text.splitlines() if line.startswith(start)]


def summary(stderr):
    """The bytes that the last line gives, by their verb."""
    last = stderr.splitlines()[-1]
    assert re.match(f"finished in {TIME}", last), stderr
    return {verb: float(figure) * UNITS[unit] for verb, figure, unit in re.findall(r"(\w+) ([\d.]+) ([kM]?B)", last)}


def test_steps_come_in_order_with_their_numbers_names_and_times(graft, base):
    graft.write("large", os.urandom(8_000_000))
    head = commit(graft.directory / "repo", {"a": "a"})
    recipe = graft.recipe(
        base.name,
        {"copy": {"from": "large", "to": "/large"}},
        {"symlink": {"path": "/link", "target": "/large"}, "name": "Link the weights"},
        {"run": "echo spoken > /said; cat /said"},
        {"git": {"url": "repo", "to": "/app"}},
    )
    said = graft.run("build", recipe).stderr
    expected = [
        rf"step 1 of 4: copy to /large \(8.0 MB, {TIME}\)",
        rf"step 2 of 4: Link the weights \({SIZE}, {TIME}\)",
        r"step 3 of 4: run echo spoken > /said; cat /said",
        r"spoken",
        rf"step 3 of 4: done \({SIZE}, {TIME}\)",
        rf"step 4 of 4: git {head[:7]}\w{{0,5}} to /app \({SIZE}, {TIME}\)",
    ]
    assert re.fullmatch("\n".join(expected), "\n".join(lines_with(("step", "spoken"), said))), said
    assert summary(said)["built"] == 8e6

    again = graft.run("build", recipe).stderr
    assert [outcome.split(", ")[1] for outcome in outcomes(again).values()] == ["cached"] * 4
    assert len(lines_with("step", again)) == 4 and "built" not in summary(again)


def test_a_dockerfiles_stages_share_one_count(graft, base):
    graft.write("Dockerfile", f"FROM {base.name} AS a\nRUN touch /a\nFROM {base.name}\nENV A=1\nCOPY --from=a /a /a\n")
    said = graft.run("build", ".").stderr
    assert sorted(re.findall(r"^step (\d) of 3: (?:RUN|ENV|COPY)", said, re.M)) == ["1", "2", "3"], said


def test_a_step_that_fails_is_not_called_done(graft, base):
    said = graft.run("build", graft.recipe(base.name, {"run": "false"}), status=1).stderr
    assert lines_with(("step", "finished"), said) == ["step 1 of 1: run false"]


def test_the_bases_layers_share_one_line(graft, make_base, hub, target):
    base = make_base(*(tar(file(f"f{i}", noise(i, 100))) for i in range(9)))
    link = {"symlink": {"path": "/a", "target": "b"}}

    def about_layers(name, *flags):
        said = graft.run("build", graft.recipe(name, link), *flags).stderr
        return [re.sub(rf" \({SIZE}\)", "", line) for line in said.splitlines() if re.search(r"\d layers? \(", line)]

    assert about_layers(base.name) == ["base: 10 layers read and indexed"]
    assert about_layers(base.name, "--push", "-t", target.name) == ["base: 10 layers uploaded", "1 layer uploaded"]
    assert about_layers(base.name, "--push", "-t", target.name) == [f"base: 10 layers already in {target.name}"]


def test_the_summary_counts_what_crossed_the_network(graft, make_base, upstream, hub, target, serve):
    base = make_base(tar(file("weights", noise(2, 3_000_000))))
    source, destination = serve(upstream), serve(hub)
    moved = summary(graft.run("copy", source.name(base), destination.name(target)).stderr)
    assert moved["uploaded"] == pytest.approx(sum(len(request.body) for request in destination.requests), rel=0.02)
    assert moved["downloaded"] == pytest.approx(sum(layer["size"] for layer in base.manifest()["layers"]), rel=0.02)
    assert summary(graft.run("copy", source.name(base), destination.name(target)).stderr).get("uploaded", 0) < 1e5


def test_the_summary_counts_what_a_lazy_check_fetched(graft, lazy, target):
    checks = [{"name": "c", "run": "cat /notes/1"}]
    graft.run("copy", lazy.name, target.name, "--no-share-index")
    graft.use_empty_store()
    done = graft.run("publish", graft.recipe(lazy.name, checks=checks, publish={"to": target.name, "tags": ["t"]}))
    fetched = graft.results()["checks"][0]["fetched_bytes"]
    assert 0 < 0.9 * fetched < summary(done.stderr)["downloaded"]


@pytest.mark.parametrize("columns", [50, 80, 200])
def test_a_bar_has_a_rate_and_the_time_left_and_fits(graft, make_base, upstream, target, serve, columns):
    base = make_base(tar(file("weights", noise(3, 3_000_000))))
    held = base.manifest()["layers"][0]
    proxy, seen = serve(upstream), threading.Event()
    # One layer is held back until the bar has shown how the other one went.
    proxy.rules.append(Once(lambda r: r.method == "GET" and held["digest"] in r.path, lambda _: seen.wait(60) and None))
    shown = on_terminal(
        graft, "copy", proxy.name(base), target.name, columns=columns, watch=lambda s: " left" in s and seen.set()
    )
    bars = [row for row in rows_of(shown) if row.endswith(" left")]
    assert bars and max(map(len, bars)) < columns
    assert re.search(rf"[\d.]+/{SIZE},? +{SIZE}/s,? +\d+ (s|min|h) left", bars[0])
    assert ("[=" in bars[-1]) == (columns >= 80)


def test_a_long_step_keeps_its_time_in_one_row(graft, base):
    path = "/" + "x" * 80
    recipe = graft.recipe(base.name, {"symlink": {"path": path, "target": "b"}})
    (row,) = [row for row in rows_of(on_terminal(graft, "build", recipe)) if re.match(r"step.*\)$", row)]
    assert len(row) < 80 and re.search(rf"x\.\.\. \({SIZE}, {TIME}\)$", row)
    assert path in graft.run("build", recipe).stderr


def test_images_on_a_terminal_has_short_ids_real_ages_and_no_nameless_rows(graft, base):
    long_name = "registry.example.org/" + "team/" * 10 + "app"
    for number in range(3):
        recipe = graft.recipe(base.name, {"symlink": {"path": "/a", "target": str(number)}})
        digest = graft.out("build", recipe, "-t", "app", "-t", long_name).split("@")[1]
    catalog = graft.store / "images.json"
    document = json.loads(catalog.read_text())
    for entry in document["images"]:
        entry["added"] -= 3 * 86400 * ("team" not in entry["name"])
    catalog.write_text(json.dumps(document))

    header, newer, older, *rest = rows = rows_of(on_terminal(graft, "images"))
    assert max(map(len, rows)) <= 80 and header.split() == ["NAME", "TAG", "ID", "ADDED", "SIZE"]
    assert re.match(rf"registry\S+\.\.\.\S+/app +latest +{digest[7:19]} +(just now|\d min ago) ", newer)
    assert re.match(rf"app +latest +{digest[7:19]} +3 days ago ", older)
    nameless = [image for image in graft.json("images") if not image["tag"]]
    assert rest == [f"and {len(nameless)} without a tag, which -a lists"]
    assert on_terminal(graft, "images", "-a").count("<none>") == len(nameless) > 0
    assert all(text in on_terminal(graft, "images", "--no-trunc") for text in (digest, long_name))

    piped = graft.out("images").splitlines()
    assert piped[0].split() == ["NAME", "TAG", "DIGEST", "CREATED", "SIZE"] and len(piped) == 3 + len(nameless)
    assert any(line.split()[:3] == [long_name, "latest", digest] for line in piped)


def test_ps_fits_a_terminal(graft, base):
    graft.run("run", "--name", "the-first-container", "--network", "none", base.name, "echo", "many words " * 9)
    header, row = rows_of(on_terminal(graft, "ps", "-a"))
    assert len(row) <= 80 and re.search("just now|min ago", row) and row.index("Exited") == header.index("STATUS")
    assert base.name in on_terminal(graft, "ps", "-a", "--no-trunc")
    assert base.name in graft.out("ps", "-a") and re.search(r"\d{4}-\d\d-\d\dT", graft.out("ps", "-a"))


def test_a_tables_last_column_is_wrapped_and_loses_no_word(graft):
    shown = on_terminal(graft, "recipes", columns=60)
    assert max(map(len, graft.out("recipes").splitlines())) > 60 >= max(map(len, rows_of(shown)))
    assert shown.split() == (done := graft.run("recipes")).stdout.split() + done.stderr.split()
