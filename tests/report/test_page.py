import io
import os
import re
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from missingness import MissingnessError, figures, mi_mcar, write_report
from missingness.report.canvas import shorten_all, text_width


def elements(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def parts(page):
    return [each["data-test"] for _, each in elements(page) if "data-test" in each]


@pytest.fixture
def page(awkward_report):
    return awkward_report.read_text(encoding="utf-8")


def test_verdicts_come_first_and_every_plot_follows(page):
    found = parts(page)
    assert found[:2] == ["verdict-mi_mcar", "verdict-mi_us"]
    assert {"plot-mi_mcar_1", "plot-mi_us_1", "plot-shares", "plot-patterns", "plot-map"} <= set(
        found
    )
    assert "and what to do" in page


def test_the_page_is_self_contained_and_names_stay_text(page):
    tags = elements(page)
    assert not {"script", "b", "i", "img", "iframe"} & {tag for tag, _ in tags}
    links = [
        value for _, each in tags for key, value in each.items() if key.endswith(("href", "src"))
    ]
    assert links and all(link.startswith(("#", "data:")) for link in links)
    assert not re.search(r"url\((?!#)|@import", page)


def test_the_page_holds_no_rows(page):
    assert "example.org" not in page


def test_figures_show_the_findings_own_numbers(awkward):
    drawn = figures(awkward)
    assert all(isinstance(each, Figure) for each in drawn.values())
    bars = mi_mcar(awkward).findings[0].breakdown.bars
    axes = drawn["mi_mcar_1"].axes[0]
    assert [patch.get_width() for patch in axes.patches] == pytest.approx([b.value for b in bars])
    ends = [tuple(segment[:, 0]) for segment in axes.collections[0].get_segments()]
    assert ends == [(bar.low, bar.high) for bar in bars]
    shares = [patch.get_width() for patch in drawn["shares"].axes[0].patches]
    assert shares == pytest.approx(awkward.isna().mean().nlargest(3).tolist())


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_name_that_is_broken_mathematics_can_be_drawn(awkward):
    picture = io.BytesIO()
    figures(awkward)["patterns"].savefig(picture, format="png", dpi=30)
    assert picture.getvalue().startswith(b"\x89PNG")


def test_a_wide_table_says_what_it_leaves_out(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 200))).mask(rng.random((200, 200)) < 0.05)
    write_report(frame, tmp_path / "wide.html", columns=[0, 1])
    page = (tmp_path / "wide.html").read_text(encoding="utf-8")
    assert "the worst 25 of 200" in page and "(any other column)" in page
    assert page.count("<tr><td>") == 200


def test_long_names_stay_short_and_distinct():
    names = [f"customer_profile_attribute_{n}_measured_at_last_visit" for n in range(200)]
    labels = shorten_all([*names, "年" * 40])
    assert len(set(labels)) == 201 and max(map(text_width, labels)) <= 26


@pytest.mark.parametrize(("rows", "outcome"), [(30, "passed"), (0, "failed")])
def test_a_table_without_holes_or_rows(tmp_path, rows, outcome):
    write_report(pd.DataFrame({"x": range(rows)}), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f'class="verdict {outcome}"' in page and "<svg" not in page


def test_the_page_ignores_and_keeps_the_callers_style(tmp_path):
    frame = pd.DataFrame({"x": [None, 1.0, 2.0] * 10, "y": range(30)})
    write_report(frame, tmp_path / "plain.html")
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "black"}):
        write_report(frame, tmp_path / "styled.html")
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "plain.html").read_bytes() == (tmp_path / "styled.html").read_bytes()


def test_a_failed_write_leaves_the_old_report(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(MissingnessError, match="No space left"):
        write_report(pd.DataFrame({"x": range(30)}), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
