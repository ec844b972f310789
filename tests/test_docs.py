"""Runs the examples of the README and the manual, page by page, in a folder that holds a copy of specs/.

A fence with `title=NAME` is saved as that file. In a `console` fence each `$ pspec` line must print what stands
under it. A `pycon` fence is a doctest, and a `python` fence is executed.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.command import pspec
from tests.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(`{3,})(\w*)(?: title=(\S+))?\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(text):
    for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        line, _, wanted = example.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        assert program in ("pspec", "cat"), line
        outcome = pspec(*arguments) if program == "pspec" else None
        printed = outcome.stdout + outcome.stderr if outcome else Path(*arguments).read_text(encoding="utf-8")
        assert doctest.OutputChecker().check_output(wanted, printed, FLAGS), f"{line} printed:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_do_what_the_page_says(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__docs__"}
    for _, language, title, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language == "console":
            run_console(text)
        elif language == "python":
            exec(text, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", FENCE.sub("", page.read_text(encoding="utf-8"))
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
