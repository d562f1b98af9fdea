"""The documentation and the examples, held against the program."""

import copy
import itertools
import os
import re
import shlex
import shutil
import subprocess

import pytest

from helpers.graft import BINARY, REPOSITORY
from helpers.manual import PAGES, all_recipes, block, blocks, whole_recipe
from helpers.program import Program, commands_of

PROSE = "\n".join(page.read_text() for page in PAGES)
# Other tests run every block of these pages that has another program in it.
RUN_ELSEWHERE = {"docker-commands.md", "install.md", "supply-chain.md", "tutorial.md"}


def by_name(page):
    return str(page.relative_to(REPOSITORY))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("manual"))


def command_lines(page):
    return [words for text in blocks(page, "sh") for words in commands_of(text)]


def transcribed_commands(page):
    """What follows the prompts of a transcript, where that calls graft."""
    typed = re.findall(r"^\$ ((?:.*\\\n)*.*)", "".join(blocks(page, "console")), re.M)
    commands = [words for line in typed if "graft" in line for words in commands_of(line)]
    commands = [list(itertools.dropwhile(lambda word: "=" in word, words)) for words in commands]
    return [words[1:] for words in commands if words[:1] == ["graft"]]


def quoted_commands(page):
    return [shlex.split(line) for line in re.findall(r"`graft ([^`]+)`", page.read_text())]


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())


@pytest.mark.parametrize("find", [command_lines, transcribed_commands, quoted_commands, links])
def test_the_manual_is_written_as_these_tests_read_it(find):
    """Any one page may have none, so the tests of single pages cannot tell."""
    assert sum(len(find(page)) for page in PAGES) > 0


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_commands_exist_with_those_flags(program, page):
    for words in command_lines(page):
        if words[0] == "graft":
            program.assert_takes(*words[1:])
        elif page.name not in RUN_ELSEWHERE:
            assert os.access(REPOSITORY / words[0], os.X_OK), words
    for words in transcribed_commands(page) + quoted_commands(page):
        program.assert_takes(*words)


def test_the_manual_has_every_environment_variable():
    sources = "".join(
        path.read_text()
        for folder in ("support", "registry", "layers", "src")
        for path in (REPOSITORY / folder).rglob("*.cpp")
    )
    read = set(re.findall(r'environment_variable\("(\w+)"', sources)) - {"HOME", "PATH", "TERM", "TMPDIR"}
    assert "GRAFT_HOME" in read
    assert [name for name in sorted(read) if name not in PROSE] == []


def test_the_link_named_docker_is_made_as_shown(graft):
    links = graft.directory / ".local/bin"
    links.mkdir(parents=True)
    path = f"{links}:{BINARY.parent}:{os.environ['PATH']}"
    printed = subprocess.check_output(
        ["sh", "-ec", block("docs/docker-commands.md", "ln -s")],
        env=graft.env | {"HOME": str(graft.directory), "PATH": path},
        text=True,
    )
    assert printed == "graft\n"


def test_the_commands_that_are_said_to_be_refused_are_none_of_grafts(program):
    sentence = (REPOSITORY / "docs/docker-commands.md").read_text().split("Among the commands")[1].split("all of")[0]
    refused = set(re.findall(r"`(\w+)`", sentence))
    assert refused and not refused & {command.split()[0] for command in program.flags}


def test_every_dockerfile_is_valid(graft):
    """All of a Dockerfile is read before its target is looked for, and no server is asked."""
    texts = [text for page in PAGES for text in blocks(page, "dockerfile")]
    assert texts
    for text in texts:
        graft.fails("build", "--target", "absent", "-", input=text, saying="no stage")


def test_every_recipe_and_excerpt_is_valid(program):
    assert [(complaint, recipe) for recipe in all_recipes() if (complaint := program.complaint_about(recipe))] == []
    assert program.complaint_about(whole_recipe("- weel: a"))


def maps_in(node):
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
        yield from maps_in(child)


def test_the_references_have_every_key_of_a_recipe(program):
    """To a key that is like none, graft answers with those that it knows there."""
    known, tried = set(), set()
    for recipe in copy.deepcopy(all_recipes()):
        for each in list(maps_in(recipe)):
            if frozenset(each) not in tried:
                tried.add(frozenset(each))
                each["z" * 30] = "x"
                known |= set(
                    re.findall(
                        r"[\w-]+",
                        (program.complaint_about(recipe) or {"hint": ""})["hint"].partition("use one of: ")[2],
                    )
                )
                del each["z" * 30]
    assert (
        len(known) > 80
        and [key for key in sorted(known) if not re.search(f"`{key}[`:]|[{{ ]{key}: |^#+ {key}$", PROSE, re.M)] == []
    )


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)
            ]


def test_the_demo_imports_the_new_version_and_prints_what_the_readme_shows():
    def shape(line):
        return re.sub(r"[0-9a-f]{7,}\S*|[\d.]+( [kM]?B)?", "N", line)

    printed = subprocess.run(
        [REPOSITORY / "scripts/demo", "--built"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout
    assert "2.0 from /opt/venv/lib/" in printed
    shown = [line for line in block("README.md", "$ graft publish", "console").splitlines()[1:] if line != "..."]
    assert len(shown) > 5 and set(map(shape, shown)) <= set(map(shape, printed.splitlines())), printed


@pytest.mark.parametrize(
    "path, line",
    [
        ("registry/a.hpp", '#include "layers/files/entry.hpp"'),
        ("src/store/a.cpp", '#include "build/build.hpp"'),
        ("layers/files/a.cpp", '#include "layers/python/wheel.hpp"'),
        ("src/build/a.cpp", 'fmt::print("a");'),
    ],
)
def test_a_dependency_that_points_the_wrong_way_is_found(tmp_path, path, line):
    for folder in ("support", "registry", "layers", "src"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    (tmp_path / path).write_text(line)
    done = subprocess.run([REPOSITORY / "scripts/check-dependencies", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith(path) and done.stderr.count("error:") == 1
