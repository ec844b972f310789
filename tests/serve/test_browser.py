"""The live page, driven in Chromium as a teacher would."""

import shutil
from types import SimpleNamespace

import pytest

from tests import needs
from tests.command import pspec

AND = """\
inputs: [x1, x2]
units:
  y: {weights: {x1: 1, x2: 1}, bias: -1.5}
outputs: [y]
expect: {y: x1 and x2}
"""


@pytest.fixture(scope="module")
def chromium():
    api, program = needs.module("playwright.sync_api"), needs.tool("chromium", "chromium-browser", "google-chrome")
    api.expect.set_options(timeout=15_000)
    with api.sync_playwright() as playwright:
        yield SimpleNamespace(browser=playwright.chromium.launch(executable_path=program), expect=api.expect)


class Tab:
    def __init__(self, chromium, page):
        self.page, self.expect = page, chromium.expect

    def says(self, part, text):
        self.expect(self.page.locator(f"#{part}")).to_contain_text(text)

    def field(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def slider(self, name):
        return self.page.get_by_role("slider", name=name, exact=True)

    def type(self, name, text):
        self.field(name).fill(text)
        self.field(name).press("Enter")
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).click()
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[data-behind=false]")

    def numbers(self):
        return [field.input_value() for field in self.page.locator("#weights input[type=text]").all()]

    def download(self, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name="Download").click()
        started.value.save_as(folder / started.value.suggested_filename)
        return folder / started.value.suggested_filename


@pytest.fixture
def visit(chromium):
    """Opens a tab. No tab may log an error, as a breach of its policy would, or ask another host for anything."""
    context, complaints = chromium.browser.new_context(viewport={"width": 1280, "height": 720}), []

    def open_tab(server):
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: "net::ERR" in message.text or complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith(server.address) or complaints.append(request.url))
        page.goto(server.address)
        page.wait_for_selector("#actions button")
        return Tab(chromium, page)

    yield open_tab
    context.close()
    assert not complaints


def save_by_rename(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def test_a_drag_flips_the_verdict_and_the_download_agrees(serve, visit, tmp_path):
    original = (needs.ROOT / "specs/xor.yaml").read_bytes()
    shutil.copy(needs.ROOT / "specs/xor.yaml", tmp_path)
    tab = visit(serve("xor.yaml"))
    tab.says("verdict", "verified all 4 rows")
    box, mouse = tab.slider("or: bias").bounding_box(), tab.page.mouse
    mouse.move(box["x"] + box["width"] * 0.45, box["y"] + box["height"] / 2)
    mouse.down()
    mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2, steps=12)
    # With `or` always on, y is NAND: wrong on 0 0 alone. The button is still down.
    tab.says("verdict", "refuted 1 of 4 rows is wrong")
    tab.says("regions", "0.5·x1 + 0.5·x2 + 2")
    mouse.up()
    tab.says("network", "bias 2")
    assert tab.page.locator("#table tr.wrong td").all_inner_texts() == ["0", "0", "1", "✗ expected y = 0"]
    assert tab.field("or: bias").input_value() == "2"

    changed = tab.download(tmp_path)
    assert changed.name == "xor-changed.yaml"
    assert "refuted: 1 of 4 rows is wrong" in pspec("verify", changed).stdout
    assert (tmp_path / "xor.yaml").read_bytes() == original
    tab.press("Reset")
    tab.says("verdict", "verified")
    assert tab.slider("or: bias").input_value() == "-0.2"


def test_the_keyboard_moves_by_exact_decimals_and_keeps_its_place(serve, visit):
    tab = visit(serve("std/and"))
    keyboard = tab.page.keyboard
    for key in ("Tab", "Tab", "Tab", "Space", "Tab", "Enter"):  # Reset, Download, x1, x2
        keyboard.press(key)
    tab.says("network", "step(0.3) = 1")
    for key in ["Tab"] * 5 + ["ArrowRight"] * 2:
        keyboard.press(key)
    tab.settle()
    # One input alone now gives a sum of exactly 0, which does not fire.
    assert tab.numbers() == ["0.5", "0.5", "-0.5"]
    tab.says("verdict", "verified")
    keyboard.press("ArrowRight")
    tab.says("verdict", "refuted 2 of 4")
    tab.expect(tab.slider("y: bias")).to_be_focused()


def test_typed_values_are_exact_and_bad_ones_change_nothing(serve, visit):
    tab = visit(serve("std/and"))
    tab.type("y: bias", "-2/3")
    tab.type("y: weight of x1", "0,6")
    tab.says("notice", "'0,6' is not a number")
    assert tab.numbers() == ["0.5", "0.5", "-2/3"]
    tab.type("y: weight of x1", "0.66666666666666666667")
    tab.says("verdict", "refuted 1 of 4")
    tab.type("y: weight of x1", "2/3")
    tab.says("verdict", "verified")
    tab.type("y: bias", "-300")
    assert tab.slider("y: bias").input_value() == "-300"


def test_the_file_is_edited_broken_and_mended(serve, visit, tmp_path):
    spec = tmp_path / "gate.yaml"
    spec.write_text(AND)
    tab = visit(serve("gate.yaml"))
    tab.type("y: weight of x1", "1.2")
    spec.write_text(AND.replace("-1.5", "-0.5"))
    tab.says("verdict", "refuted 2 of 4")
    assert tab.numbers() == ["1", "1", "-0.5"]

    save_by_rename(spec, AND.replace("x2: 1", "x3: 1"))
    tab.says("verdict", "invalid")
    tab.says("errors", "'x3' is not a signal")
    tab.says("errors", "line 3")
    assert not tab.page.get_by_role("link", name="Download").count()
    spec.unlink()
    tab.says("errors", "gate.yaml does not exist")
    save_by_rename(spec, AND)
    tab.says("verdict", "verified")
    assert tab.page.locator("#errors").inner_text() == ""


def test_every_file_that_the_spec_reads_is_followed(serve, visit, tmp_path):
    (tmp_path / "top.yaml").write_text(
        "{inputs: [x1, x2], units: {g: {use: gate.yaml, from: [x1, x2]}}, outputs: {y: g}, truth_table: {file: t.csv}}"
    )
    (tmp_path / "t.csv").write_text("x1,x2,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n")
    tab = visit(serve("top.yaml"))
    tab.says("errors", "gate.yaml does not exist")
    (tmp_path / "w.csv").write_text("1,1\n")
    layer = "{from: [x1, x2], weights_by_unit: {file: w.csv, header: false}, bias: -1.5}"
    (tmp_path / "gate.yaml").write_text(f"{{inputs: [x1, x2], units: {{h: {layer}}}, outputs: {{y: 'h[0]'}}}}")
    tab.says("verdict", "refuted 2 of 4")
    save_by_rename(tmp_path / "w.csv", "2,1\n")
    tab.says("verdict", "refuted 1 of 4")
    (tmp_path / "t.csv").write_text("x1,x2,y\n0,0,0\n0,1,0\n1,0,1\n1,1,1\n")
    tab.says("verdict", "verified")
    tab.type("g.h[0]: weight of x2", "5")
    tab.says("verdict", "refuted 1 of 4")
    assert "refuted: 1 of 4" in pspec("verify", tab.download(tmp_path / "elsewhere")).stdout


def test_the_rule_is_stepped_to_its_end(serve, visit):
    tab = visit(serve("std/or"))
    tab.press("Zero")
    tab.press("Step")
    tab.says("rule", "Epoch 1, row 1: right")
    tab.press("Step")
    tab.says("rule", "Epoch 1, row 2: wrong")
    tab.says("inputs", "x2 = 1")
    assert tab.numbers() == ["0", "1", "1"]
    tab.expect(tab.page.get_by_role("button", name="Step")).to_be_focused()
    tab.press("Back")
    assert tab.numbers() == ["0", "0", "0"]
    for after_the_epoch in (["0", "1", "1"], ["1", "1", "1"], ["1", "1", "0"], ["1", "1", "0"]):
        tab.press("Epoch")
        assert tab.numbers() == after_the_epoch
    tab.says("rule", "The end: ")
    tab.says("verdict", "verified")


def test_a_large_network_has_sliders_for_its_params(serve, visit, tmp_path):
    tab = visit(serve("std/ripple_adder"))
    tab.says("verdict", "verified all 131,072 rows")
    assert tab.page.get_by_role("slider").count() == 1
    tab.slider("param n").press("ArrowRight")
    tab.says("verdict", "verified all 524,288 rows")
    tab.type("input a", "100")
    tab.press("b[1] = 0")
    tab.says("network", "= 102")
    assert "verified: all 524,288 rows" in pspec("verify", tab.download(tmp_path)).stdout
    tab.type("param n", "-1")
    tab.says("errors", "negative size")
    tab.type("param n", "2")
    tab.says("verdict", "verified all 32 rows")


def test_a_slow_verdict_neither_blocks_the_page_nor_leaves_the_old_one(serve, visit, tmp_path):
    # At n = 32 this says that 2^61 - 1 is prime, which no prover here can show.
    (tmp_path / "prime.yaml").write_text(
        """
        params: {n: 4}
        inputs: a[n], b[n]
        units: {ab: {use: std/multiplier, params: {n: n}, from: [a, b]}}
        outputs: {p: ab}
        properties: [p != 2**(2*n - 3) - 1]
        """
    )
    tab = visit(serve("prime.yaml", "--timeout", "600"))
    tab.says("verdict", "verified all 256 rows")
    tab.type("param n", "32")
    tab.says("network", "64 inputs")
    tab.type("input a", "12345")
    tab.type("input b", "2")
    assert "24690" in tab.page.locator("#network").inner_text().replace(",", "")
    assert tab.page.locator("#verdict").inner_text() == "… checking"
    tab.type("param n", "5")
    tab.says("verdict", "verified all 1,024 rows")


def test_a_network_with_no_claim_is_still_live(serve, visit, tmp_path):
    (tmp_path / "gate.yaml").write_text(AND.partition("expect")[0])
    tab = visit(serve("gate.yaml"))
    tab.says("explanation", "error[no-claim]")
    tab.type("y: bias", "0.25")
    tab.says("network", "step(0.25) = 1")
    tab.says("verdict", "invalid")


def test_two_tabs_show_the_same_and_say_when_the_server_stops(serve, visit):
    server = serve("std/and")
    first, second = visit(server), visit(server)
    first.type("y: bias", "1")
    second.says("verdict", "refuted 3 of 4")
    assert second.numbers() == ["0.5", "0.5", "1"]
    server.kill()
    second.expect(second.page.locator("#stopped")).to_be_visible()
    second.expect(second.page.locator("#verdict")).to_be_hidden()


def test_text_from_the_spec_stays_text(serve, visit, tmp_path):
    hostile = "</title></svg><img src=x id=planted><script>document.title=1</script>"
    spec = tmp_path / "a&b's.yaml"
    spec.write_text(f"{AND}name: '{hostile}'\ndescription: '{hostile}'\nlabels: {{x1: '<img id=planted>'}}\n")
    tab = visit(serve(spec.name))
    tab.says("about", hostile)
    tab.type("y: bias", '"><img id=planted>')
    tab.says("notice", "<img id=planted>")
    assert not tab.page.locator("img").count()
    spec.write_text(f"{AND}'{hostile}': 1\n")
    tab.says("errors", "<img src=x id=planted>")
    assert not tab.page.locator("img").count()
    assert tab.page.title() == "a&b's.yaml · pspec"


@pytest.mark.parametrize("name", ["xor", "majority"])
def test_all_is_in_sight_on_a_projector(serve, visit, name):
    tab = visit(serve(f"std/{name}"))
    for element in tab.page.locator("input, button, svg, #table tr").all():
        tab.expect(element).to_be_in_viewport(ratio=0.99, timeout=2000)
