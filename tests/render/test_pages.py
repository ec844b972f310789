import json
import os
import subprocess
import sys
from base64 import b64decode
from html import unescape
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pytest
from matplotlib.image import imread

from perceptron_spec.engines import reference
from perceptron_spec.render import notebook, report
from perceptron_spec.render.colours import channels
from perceptron_spec.render.scene import Raster
from perceptron_spec.render.svg import to_svg
from perceptron_spec.runner.check import CheckOptions, check_definition
from tests.command import pspec
from tests.needs import tool
from tests.render.helpers import definition_of, drawn

GATE = "inputs: [x1, x2]\nunits:\n  y: {{from: [x1, x2], weights: 1, threshold: {}}}\noutputs: [y]\n"
MARKUP = '</svg></title><b id="mine">"&amp;'
WITH_MARKUP = GATE.format(2) + (
    f"name: '{MARKUP}'\ndescription: '`{MARKUP}`'\nlabels: {{x1: '{MARKUP}'}}\nexpect: {{y: x1 and x2}} # {MARKUP}\n"
)
MEASURE = """<iframe src="page.html" width="WIDTH" height="800" style="border:0" onload="
const page = this.contentDocument, box = element => element.getBoundingClientRect();
page.querySelectorAll('details').forEach(section => section.open = true);
const outside = (a, b) => a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1;
document.body.textContent = JSON.stringify({
  verdicts: [...page.querySelectorAll('summary .status')].map(element => element.innerText),
  pictures: [...page.querySelectorAll('svg')].filter(picture => box(picture).height > 40).length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  cut: [...page.querySelectorAll('svg, svg text')].filter(it => outside(box(it), box(it.closest('figure')))).length,
  fetched: this.contentWindow.performance.getEntriesByType('resource').length,
})"></iframe>"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.pieces.append(data)


def reported(*arguments):
    result = pspec("report", *arguments, "-o", "-")
    return result.exit_code, Page(result.stdout)


@pytest.fixture
def submissions(tmp_path):
    folder = tmp_path / "class"
    folder.mkdir()
    files = {
        "right": GATE.format(1.5),
        "tied": GATE.format(2),
        "broken": "units: [",
        "ports": GATE.format(1).replace("x2", "b"),
    }
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(text)
    (folder / "essay.docx").touch()
    return folder


def test_a_class_gets_a_summary_and_each_verdict_explained(submissions):
    code, page = reported(submissions, "--against", "std/and")
    assert code == 2
    for expected in (
        "4 specs: ✓ 1 verified ✗ 1 refuted ! 2 invalid",
        "essay.docx",
        "x1=1 x2=1 y is 0, expected 1",
        "step(0) = 0",
        "1 0 0 1 1 0 ✗ expected y = 1",
        "error[ports-differ]",
        "warning[constant-output]",
        "4 rows, 1 wrong.",
    ):
        assert expected in page.text
    links = {value[1:] for key, value in page.attributes if key == "href" and value.startswith("#")}
    assert len(links) == 4 and links == {value for key, value in page.attributes if key == "id"}


def test_a_bus_counts_upward_in_the_table():
    code, page = reported("std/ripple_adder")
    assert code == 0
    assert "a b cin sum cout 0 0 0 0 0 0 0 1 1 0 0 1 0 1 0 0 1 1 2 0" in page.text


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    path = tmp_path / "a&b.yaml"
    path.write_text(WITH_MARKUP)
    definition = definition_of(WITH_MARKUP)
    pages = [
        reported(path, "--title", MARKUP)[1],
        Page(notebook.definition_html(definition)),
        Page(notebook.network_html(definition.network, MARKUP)),
        Page(notebook.result_html(check_definition(definition, CheckOptions()))),
    ]
    for page in pages:
        assert MARKUP in page.text
        assert ("id", "mine") not in page.attributes and "script" not in page.tags
        assert all(value.startswith(("#", "data:")) for key, value in page.attributes if key in ("href", "src"))


def test_a_part_that_fails_leaves_the_rest(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(report, "row_table", exhausted)
    code, page = reported("std/xor")
    assert (code, page.tags.count("svg")) == (0, 2)
    assert "No table: the memory ran out" in page.text


def test_the_report_never_replaces_a_spec_or_a_table(tmp_path):
    spec, table = tmp_path / "gate.yaml", tmp_path / "rows.csv"
    spec.write_text(GATE.format(1.5) + "truth_table: {file: rows.csv}\nunlisted_rows: 0\n")
    table.write_text("x1,x2,y\n1,1,1\n")
    assert "error[file-exists]" in pspec("report", spec, "-o", table).stderr
    assert "error[unknown-format]" in pspec("report", "std/xor", "-o", spec).stderr
    assert table.read_text() == "x1,x2,y\n1,1,1\n"


def test_an_empty_folder_is_an_error(tmp_path):
    result = pspec("report", tmp_path, "-o", tmp_path / "page.html")
    assert (result.exit_code, "error[no-specs]" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_the_report_has_its_pictures_without_matplotlib():
    program = "import sys; sys.modules['matplotlib'] = None; from perceptron_spec.cli import main; main()"
    html = subprocess.check_output([sys.executable, "-c", program, "report", "std/xor", "-o", "-"]).decode()
    assert Page(html).tags.count("svg") == 2


def test_the_embedded_image_holds_the_regions():
    scene = drawn("std/xor_relu", "regions")
    raster = next(item for item in scene.items if isinstance(item, Raster))
    address = next(value for key, value in Page(to_svg(scene)).attributes if key == "href")
    image = imread(BytesIO(b64decode(address.partition(",")[2])))
    palette = np.array([list(channels(colour)) for colour in raster.palette])
    assert (np.rint(image[..., :3] * 255) == palette[raster.pixels]).all()


@pytest.mark.parametrize("width", [375, 1280])
def test_in_a_browser_nothing_is_cut_off(submissions, tmp_path, width):
    pspec("report", submissions / "broken.yaml", "std/alu", "std/aptitude", "std/xor", "-o", tmp_path / "page.html")
    (tmp_path / "measure.html").write_text(MEASURE.replace("WIDTH", str(width)))
    command = [tool("chromium", "chromium-browser", "google-chrome"), "--headless", "--disable-gpu", "--disable-quic"]
    command += ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--allow-file-access-from-files", "--dump-dom"]
    dom = subprocess.run(
        [*command, (tmp_path / "measure.html").as_uri()], capture_output=True, timeout=120
    ).stdout.decode()
    seen = json.loads(unescape(dom[dom.index("<body>") + 6 : dom.index("</body>")]))
    verdicts = ["! invalid", "✓ verified", "✓ verified", "✓ verified"]
    assert seen == {"verdicts": verdicts, "pictures": 4, "overflow": 0, "cut": 0, "fetched": 0}


def test_a_trace_shows_its_sums():
    network = definition_of("std/xor").network
    text = Page(notebook.trace_html(network, reference.evaluate(network, [1, 1]))).text
    assert "x1=1 x2=1 → y=0" in text and "y = step(0.5*0 + 0.5*1 - 0.7) = step(-0.2) = 0" in text


def test_displays_stay_small_for_a_huge_network():
    definition = definition_of("std/multiplier", n=32)
    network = definition.network
    pages = [notebook.definition_html(definition), notebook.trace_html(network, reference.evaluate(network, [1] * 64))]
    assert all(len(page) < 20_000 and "3,008 units" in page for page in pages)


def test_a_spec_with_no_network_still_displays():
    html = notebook.definition_html(definition_of("inputs: [a, b]\noutputs: [y]\nexpect: {y: a ^ b}\n"))
    assert "a, b → y" in Page(html).text and "y = a ^ b" in Page(html).text


def reported_text(tmp_path, spec):
    path = tmp_path / "spec.yaml"
    path.write_text(json.dumps(spec))
    return reported(path)[1].text


def test_listed_rows_keep_their_order(tmp_path):
    spec = {"inputs": "a", "domain": "real", "units": {"y": {"weights": {"a": 1}}}, "outputs": "y"}
    text = reported_text(tmp_path, spec | {"truth_table": [[5, 0], [6, 1], [7, 1]]})
    assert "a y 5 1 ✗ expected y = 0 6 1 7 1" in text


def test_a_table_that_wild_cells_make_long_says_that_it_is_cut(tmp_path):
    spec = {"inputs": "a, b, c, d", "domain": "real", "units": {"y": {"weights": {"a": 1}}}, "outputs": "y"}
    assert "The first 32 of the rows" in reported_text(tmp_path, spec | {"truth_table": [[1, "-", "-", "-", 1]]})


def test_a_note_names_no_option_of_plot(tmp_path):
    layer = {"from": "a, b", "weights_by_unit": [[k, 5 - k] for k in range(-6, 7)], "bias": [k * k for k in range(13)]}
    spec = {"inputs": "a, b", "domain": [-50, 50], "units": {"z": layer}, "outputs": "z", "properties": ["z > 0"]}
    text = reported_text(tmp_path, spec)
    assert "No regions: the outputs take more than 24 different values in this plane." in text
    assert "--show" not in text and "--expand" not in text
