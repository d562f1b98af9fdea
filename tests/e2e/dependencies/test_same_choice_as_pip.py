"""Gives real requirement sets to a `pip` step and to a real `pip install` in the same image."""

import hashlib
import shlex

import pytest

from helpers import downloads
from helpers.projects import LIST_PROJECTS, parse_projects, projects_in

# Each has the lines of a requirements file, the lines of a constraints file, and the projects to replace.
SETS = {
    "a single project": ("einops", "", []),
    "several levels": ("rich>=13", "", []),
    "an old pin with other dependencies": ("rich==12.6.0", "", []),
    "what is installed fits": ("requests\npython-dateutil", "", []),
    "nothing to do": ("six\nJinja2>=3", "", []),
    "an extra": ("requests[socks]", "", []),
    "extras with levels of their own": ("httpx[http2]\nmarkdown-it-py[linkify]", "", []),
    "markers": ('colorama; sys_platform == "win32"\nPyYAML; python_version >= "3.9"\npytest', "", []),
    "an extension module": ("pydantic~=2.10", "", []),
    "an exclusion": ("pydantic!=2.*", "", []),
    "a named upgrade": ("urllib3>=2\ntqdm==4.67.1", "", []),
    "an upgrade of two that depend on each other": ("Jinja2==3.1.5\nMarkupSafe>=3", "", []),
    "backtracking": ("flask\nclick<8.1", "", []),
    "constraints": ("requests\nrich", "requests<2.30\nrich<13\neinops==0.1", []),
    "a constraint that replaces": ("requests", "idna>=3.10", ["idna"]),
    "odd spellings": ("TYPING.extensions\npysocks  # a comment", "", []),
    "a URL": ("einops @ {url:einops-0.8.0-py3-none-any.whl}", "", []),
    "hashes": (
        "markdown-it-py==3.0.0 \\\n  --hash=sha256:{hash:markdown_it_py-3.0.0-py3-none-any.whl}\n"
        "mdurl==0.1.2 --hash=sha256:{hash:mdurl-0.1.2-py3-none-any.whl}",
        "",
        [],
    ),
}
# Each has the lines of a requirements file, and what graft's message must say.
REFUSED = {
    "a conflict": (
        "flask==3.1.0\nclick<8.1",
        ["flask 3.1.0 depends on click>=8.1.3", "click<8.1 is from requirements.txt:2"],
    ),
    "a wrong hash": (f"einops==0.8.0 --hash=sha256:{'0' * 64}", ["DO NOT MATCH THE HASHES", "requirements.txt:1"]),
    "a missing hash": ("markdown-it-py==3.0.0 --hash=sha256:{hash:markdown_it_py-3.0.0-py3-none-any.whl}", ["mdurl"]),
    "no such version": ("rich>=99", ["no index has a wheel of rich>=99", "from 12.6.0 to 13.9.4"]),
}


@pytest.fixture
def pypi(index):
    index.add_all(
        *[each.directory() for each in (downloads.NEW_WHEELS, downloads.EARLIER_PROJECTS, downloads.LATER_PROJECTS)]
    )
    return index


def prepare(graft, base, index, requirements, constraints="", replace=()):
    """Writes the files and the recipe, and returns the command that has pip install the same."""
    for name, path in index.files.items():
        requirements = requirements.replace(f"{{url:{name}}}", index.url_of(name))
        if f"{{hash:{name}}}" in requirements:
            requirements = requirements.replace(f"{{hash:{name}}}", hashlib.sha256(path.read_bytes()).hexdigest())
    graft.write("requirements.txt", requirements + "\n")
    graft.write("constraints.txt", constraints + "\n")
    files = {"requirements": "requirements.txt", "constraints": "constraints.txt"}
    graft.recipe(base.name, {"pip": {**files, "index": index.url, "replace": replace}})
    options = f"--break-system-packages --no-compile -i {index.url}"
    install = f"python3 -m pip install {options} -r requirements.txt -c constraints.txt"
    container = ["run", "--rm", "--network=host", "-v", f"{graft.directory}:/work:ro", "-w", "/work", base.name]
    return [*container, "sh", "-c", f"{install} && python3 -c {shlex.quote(LIST_PROJECTS)}"]


@pytest.mark.parametrize("name", SETS)
def test_the_projects_are_those_that_pip_installs(graft, pip_base, pypi, name):
    by_pip = parse_projects(graft.out(*prepare(graft, pip_base, pypi, *SETS[name])))
    graft.run("publish", "recipe.yaml")
    assert projects_in(graft) == by_pip
    assert "six" in by_pip


@pytest.mark.parametrize("name", REFUSED)
def test_what_pip_refuses_is_refused(graft, pip_base, pypi, name):
    requirements, words = REFUSED[name]
    graft.run(*prepare(graft, pip_base, pypi, requirements), status=1)
    graft.fails("publish", "recipe.yaml", status=1 if "hash" in name else 2, saying=words)
    assert graft.json("images") == []
