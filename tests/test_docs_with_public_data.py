"""The manual's examples that read files which are not in the repository. They stand in `text` fences."""

from tests.needs import ROOT, shared
from tests.test_docs import FENCE, run_console


def test_the_acas_xu_examples_do_what_the_page_says(monkeypatch):
    monkeypatch.chdir(shared("data/vnn/acasxu"))
    fences = FENCE.findall((ROOT / "docs" / "reals.md").read_text(encoding="utf-8"))
    examples = [text for _, language, _, text in fences if language == "text"]
    assert examples
    for text in examples:
        run_console(text)
