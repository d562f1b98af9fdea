"""The commands and flags that the program's help lists, against which command lines are held."""

import itertools
import json
import re
import shlex

from helpers.graft import Graft

RUNS_A_PROGRAM = {"run", "exec", "repro", "container run", "container exec"}
# In the examples, the flags after one of these are its own.
PROGRAMS = {"bash", "ls", "pip", "pytest", "python", "python3", "sh", "unshare"}
SEPARATORS = {"&&", "||", "|", ";"}


def listed_commands(help):
    sections = re.findall(r"^\S[^\n]*ommands:\n(.*?)(?:^$|\Z)", help, re.M | re.S)
    return re.findall(r"^  ([a-z]+) ", "".join(sections), re.M)


def commands_of(script):
    """The words of each command in shell text."""
    lines = [shlex.split(line, comments=True) for line in script.replace("\\\n", " ").splitlines()]
    return [
        list(words)
        for line in lines
        for is_separator, words in itertools.groupby(line, SEPARATORS.__contains__)
        if not is_separator
    ]


class Program(Graft):
    def __init__(self, directory):
        super().__init__(directory)
        self.flags = dict(self.commands_in())
        assert {"--set", "--stage"} <= self.flags["publish"] and "--rm" in self.flags["run"]
        assert "--filter" in self.flags["image ls"]
        self.parameters = {recipe["name"]: recipe["params"] for recipe in self.json("recipes")}

    def commands_in(self, *words):
        """Yields each command with its flags. One in a group has a name of two words."""
        members = listed_commands(text := self.out(*words, "--help"))
        for member in members:
            yield from self.commands_in(*words, member)
        if not members:
            yield " ".join(words), {flag for line in re.findall(r"^  (-\S+)", text, re.M) for flag in line.split(",")}

    def assert_takes(self, command="help", *words):
        """Its flags, and a shipped recipe's parameters."""
        if command in ("help", "--help", "--version", "COMMAND", "..."):
            return
        if command not in self.flags and not words:
            assert any(name.startswith(f"{command} ") for name in self.flags), f"graft has no {command}"
            return
        if command not in self.flags:
            command, *words = f"{command} {words[0]}", *words[1:]
        assert command in self.flags, f"graft has no {command}"
        for word in words:
            if word == "--" or (command in RUNS_A_PROGRAM and word in PROGRAMS):
                break
            if re.match(r"--?[a-z]", word):
                used = {word.split("=")[0]} if word.startswith("--") else {f"-{letter}" for letter in word[1:]}
                assert used <= self.flags[command], f"graft {command} has no {word}"
        for recipe in self.parameters.keys() & set(words):
            assert set(re.findall(r"--set[ =](\w+)=", " ".join(words))) <= self.parameters[recipe].keys(), words

    def complaint_about(self, recipe):
        """`build` reads the whole recipe before it misses a name for --push, and asks no server."""
        error = self.json("build", self.write("recipe.yaml", json.dumps(recipe)), "--push", status=2)["error"]
        return None if error["message"].startswith("--push needs") else error
