"""What the Python of an image has installed, in its own words."""

LIST_PROJECTS = """
import importlib.metadata as m
for d in m.distributions():
    marks = [name for name in ("REQUESTED", "direct_url.json") if d.read_text(name) is not None]
    print("project", d.name.lower().replace("_", "-"), d.version, *marks)
"""


def parse_projects(output):
    """Gives each project's version, with the marks of how it was asked for."""
    rows = [line.split(maxsplit=2) for line in output.splitlines() if line.startswith("project ")]
    return {name: rest for _, name, rest in reversed(rows)}


def projects_in(graft, image="app"):
    return parse_projects(graft.out("run", "--rm", "--network=none", image, "python3", "-c", LIST_PROJECTS))


def versions_in(graft, image="app"):
    return {name: rest.split()[0] for name, rest in projects_in(graft, image).items()}
