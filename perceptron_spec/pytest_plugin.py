"""`pytest --pspec specs/` runs each spec as a test. Without `--pspec` nothing is collected or imported."""

# Every pytest imports this module, and those before 7 lack the types that it names.
from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest

_NO_DOCSTRING = SimpleNamespace(__doc__=None)
"""pytest-pspec reads `obj.__doc__` of every item and of its parent."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pspec", "perceptron specs")
    group.addoption(
        "--pspec-timeout", type=float, default=60, metavar="SECONDS", help="The time limit for each spec (default 60)."
    )


def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    """By now every installed plugin has added its options. If pytest-pspec has added `--pspec`, the two share it."""
    if not hasattr(early_config.option, "pspec"):
        purpose = "Verify each .yaml and .yml file as a perceptron spec."
        parser.getgroup("pspec").addoption("--pspec", action="store_true", help=purpose)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("pspec", False):
        if int(pytest.__version__.partition(".")[0]) < 7:
            raise pytest.UsageError("--pspec needs pytest 7 or later to verify specs: upgrade it, or run pspec verify")
        from perceptron_spec.base.deadline import checked_timeout

        try:
            checked_timeout(config.getoption("pspec_timeout"))
        except ValueError as failure:
            raise pytest.UsageError(f"--pspec-{failure}") from None
        config.addinivalue_line("markers", "pspec: a perceptron spec, collected by --pspec")
        config.pluginmanager.register(_SpecCollection(), "pspec-collection")


class _SpecCollection:
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SpecFile | None:
        from perceptron_spec.base.file_kinds import is_spec_name

        is_hidden = file_path.name.startswith(".") and not parent.session.isinitpath(file_path)
        return SpecFile.from_parent(parent, path=file_path) if is_spec_name(file_path.name) and not is_hidden else None


class SpecFile(pytest.File):
    obj = _NO_DOCSTRING

    def collect(self) -> Iterator[SpecItem]:
        from perceptron_spec.base.diagnostics import printable

        item = SpecItem.from_parent(self, name="verify", nodeid=f"{printable(self.nodeid)}::verify")
        item.add_marker("pspec")
        yield item


class SpecItem(pytest.Item):
    obj = _NO_DOCSTRING

    def runtest(self) -> None:
        from perceptron_spec.runner.check import check_file
        from perceptron_spec.runner.options import CheckOptions
        from perceptron_spec.runner.reports import whole_text

        here = Path.cwd()
        path = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        result = check_file(str(path), CheckOptions(timeout=self.config.getoption("pspec_timeout")))
        if not result.ok:
            raise NotVerified(whole_text(result))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, NotVerified) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[str, int, str]:
        from perceptron_spec.base.diagnostics import printable

        return printable(str(self.path)), 0, f"[pspec] {printable(self.path.name)}"


class NotVerified(Exception):
    """An undecided spec fails too: a test that proved nothing has not passed."""
