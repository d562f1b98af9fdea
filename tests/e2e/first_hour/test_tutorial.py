"""The tutorial, typed into one shell from its first command to its last."""

import os
import re
import subprocess
from dataclasses import dataclass

from helpers import downloads
from helpers.graft import BINARY, REPOSITORY
from helpers.manual import block
from helpers.registry import Repository

PAGE = "docs/tutorial.md"
END = "-- the command exited with"


@dataclass
class Command:
    text: str
    shown: list | None  # None where the page shows no output


def commands_on_the_page():
    for language, text in re.findall(r"^```(sh|console)\n(.*?)^```", (REPOSITORY / PAGE).read_text(), re.M | re.S):
        if language == "console":
            for part in re.split(r"^\$ ", text, flags=re.M)[1:]:
                command, *shown = part.splitlines()
                yield Command(command, shown)
        elif not text.startswith("export "):
            yield Command(f"set -e\n{text}set +e", None)


def run_in_one_shell(commands, graft, **variables):
    """Returns each command's output and exit status. The status also reaches the next command, as `$?`."""
    script = "".join(f'{each.text}\nstatus=$?; echo "{END} $status"; (exit $status)\n' for each in commands)
    printed = subprocess.run(
        ["bash", "-c", script],
        cwd=graft.directory,
        env=graft.env | variables | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    ).stdout
    outcomes = re.findall(rf"(.*?){END} (\d+)\n", printed, re.S)
    assert len(outcomes) == len(commands), printed
    return [(output, int(status)) for output, status in outcomes]


def shape(line):
    """Leaves out what differs from run to run: digests, sizes, times and the widths of columns."""
    line = re.sub(r"\b[0-9a-f]{8,}(\.\.\.)?", "N", line)
    line = re.sub(r"[\d.]+ ?([kMG]?B|m?s|min)\b( \d+ s)?|\d+(\.\d+)+|\d{4,}", "N", line)
    return " ".join(line.split())


def is_shortened_to(output, shown):
    """A line of three dots stands for any number of lines."""
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(shape(line)) + r"\n" for line in shown)
    return re.fullmatch(pattern, "".join(shape(line) + "\n" for line in output.splitlines()))


def test_the_tutorial_works_as_written(graft, pip_base, index, hub):
    index.add_all(downloads.LATER_PROJECTS.directory())
    settings = dict(re.findall(r"^export (\w+)=(.*)", block(PAGE, "export "), re.M))
    assert settings.keys() == {"BASE", "REGISTRY"}
    namespace = hub.repository()
    commands = list(commands_on_the_page())
    outcomes = run_in_one_shell(commands, graft, BASE=pip_base.name, REGISTRY=namespace.name, PIP_INDEX_URL=index.url)

    for command, (output, _) in zip(commands, outcomes, strict=True):
        output = output.replace(namespace.name, settings["REGISTRY"]).replace(pip_base.name, settings["BASE"])
        assert command.shown is None or is_shortened_to(output, command.shown), f"$ {command.text}\n{output}"
    assert [status for _, status in outcomes if status] == [3]
    assert block(PAGE, "steps:", "yaml") in (graft.directory / "greeter/graft.yaml").read_text()

    (published,) = re.findall(r"/greeter@(sha256:\w+)$", "".join(out for out, status in outcomes if not status), re.M)
    assert set(Repository(hub, f"{namespace.path}/greeter").tags().values()) == {published}
