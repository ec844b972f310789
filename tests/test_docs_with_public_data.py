"""The manual's examples that read files which are not in the repository. They stand in `text` fences."""

import shutil
from pathlib import Path

import pytest

from tests.needs import ROOT, shared
from tests.test_docs import FENCE, run_console


@pytest.mark.parametrize(("page", "data"), [("reals.md", "data/vnn/acasxu"), ("models.md", "data/models")])
def test_the_examples_do_what_the_page_says(page, data, tmp_path, monkeypatch):
    for file in shared(data).iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    monkeypatch.chdir(tmp_path)
    fences = FENCE.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert any(language == "text" for _, language, _, _ in fences)
    for _, language, title, text in fences:
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "text":
            run_console(text)
