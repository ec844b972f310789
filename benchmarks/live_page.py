"""From an event on the page of `pspec serve std/xor` to the page updated, in Chromium."""

import re
import shutil
import statistics
import subprocess

from playwright.sync_api import sync_playwright

from benchmarks.measure import PSPEC, Comparison, Measured

LIMIT = Measured(0.1, 0)
EVENTS = 100
# The clock stops once the page has the answer to the event, with a verdict in it, and has been laid out.
TIMED = """
async ([selector, value]) => {
  const control = document.querySelector(selector), network = document.getElementById("network");
  const before = network.innerHTML, started = performance.now();
  const updated = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector("[data-behind=false] #verdict .status:not(.checking)")) return;
      observer.disconnect();
      resolve();
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  });
  if (value === null) control.click();
  else {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  await updated;
  network.getBoundingClientRect();
  const seconds = (performance.now() - started) / 1000;
  if (network.innerHTML === before) throw new Error("the picture did not change");
  await new Promise(requestAnimationFrame);
  return seconds;
}
"""
CASES = {
    "XOR: a slider": [("[type=range][data-target='or 2']", str((step % 40 - 20) / 10)) for step in range(EVENTS)],
    "XOR: an input": [("[data-action=toggle]", None)] * EVENTS,
    # With a bias of 0 the first row is wrong, so each step and each step back moves the weights.
    "XOR: a step of the rule": [
        ("[type=range][data-target='y 2']", "0"),
        *[("[data-target=step]", None), ("[data-target=back]", None)] * (EVENTS // 2),
    ],
}


def _seconds(browser, events):
    with subprocess.Popen([PSPEC, "serve", "std/xor", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
                page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
                page.wait_for_selector("#verdict .verified")
                return [page.evaluate(TIMED, event) for event in events]
        finally:
            server.terminate()


def live_page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for case, events in CASES.items():
            seconds = _seconds(browser, events)
            note = f"median {statistics.median(seconds) * 1e3:.0f} ms, slowest {max(seconds) * 1e3:.0f} ms"
            yield Comparison(case, Measured(statistics.quantiles(seconds, n=20)[-1], 0), LIMIT, note)
