import html
import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytestmark = pytest.mark.browser

# The report stands unchanged in a frame as wide as a phone, and the page around it looks in.
PROBE = """<!doctype html><link rel="icon" href="data:,"><pre></pre>
<iframe src="report.html" width="360" height="700" onload="
  const page = this.contentDocument, labels = [...page.querySelectorAll('svg text')];
  const spills = label => {
    const box = label.getBoundingClientRect(), plot = label.ownerSVGElement.getBoundingClientRect();
    return box.left < plot.left - 1 || box.right > plot.right + 1;
  };
  document.querySelector('pre').textContent = JSON.stringify({
    text: page.body.innerText,
    labels: labels.map(label => label.textContent),
    spilled: labels.filter(spills).map(label => label.textContent),
    scripts: page.scripts.length,
    resources: this.contentWindow.performance.getEntriesByType('resource').length,
    width: page.documentElement.scrollWidth,
  });
"></iframe>"""


@pytest.fixture(scope="module")
def opened(awkward_report, tmp_path_factory):
    """What Chromium showed, and the paths that it asked for."""
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if browser is None:
        pytest.skip("chromium is not on PATH, and CHROMIUM does not name it")
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    awkward_report.with_name("probe.html").write_text(PROBE)
    handler = partial(Handler, directory=awkward_report.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [
            browser,
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
            *("--disable-background-networking", "--disable-component-update"),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
            *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
            *("--dump-dom", f"http://127.0.0.1:{server.server_port}/probe.html"),
        ]
        try:
            done = subprocess.run(command, capture_output=True, timeout=120, check=True)
        finally:
            server.shutdown()
    shown = re.search(r"<pre>(.*?)</pre>", done.stdout.decode(), re.DOTALL)[1]
    return json.loads(html.unescape(shown)), asked


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "$x^2$"])
def test_names_show_as_text_in_the_page_and_its_plots(opened, name):
    seen, _ = opened
    assert name in seen["text"] and name in seen["labels"]
    assert seen["scripts"] == 0


def test_the_page_makes_no_request(opened):
    seen, asked = opened
    assert asked == ["/probe.html", "/report.html"]
    assert seen["resources"] == 0


def test_the_page_fits_a_phone(opened):
    seen, _ = opened
    assert seen["width"] <= 360
    assert seen["spilled"] == []
