"""Reads the lines that a build prints for its steps."""

import re

ENDED = re.compile(r"^(?:\[\S+\] )?step (\d+) of \d+: (.*) \(([^()]*)\)$", re.M)
BEGUN = re.compile(r"^(?:\[\S+\] )?step (\d+) of \d+: (.*)$", re.M)


def outcomes(stderr):
    """What the brackets say of each step that made or reused something, by the step's title."""
    titles = dict(reversed(BEGUN.findall(stderr)))
    return {titles[number] if title == "done" else title: outcome for number, title, outcome in ENDED.findall(stderr)}


def outcome_of(stderr, start):
    (outcome,) = [outcome for title, outcome in outcomes(stderr).items() if title.startswith(start)]
    return outcome


def is_cached(stderr, start):
    """Whether all of the step whose title starts so was taken from a cache."""
    return outcome_of(stderr, start).endswith((", cached", "from the shared cache"))
