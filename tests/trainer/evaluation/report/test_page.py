import base64
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from edge.vision.photo import read_photo
from trainer.html.page import PHOTO_SIDE_PIXELS, Chart, Gallery, Headline, Page, Paragraph, ReportPhoto, Section
from trainer.html.table import ReportTable

MARKUP = r"<b>rust</b> & $\spot$ 锈病"


def test_text_stays_text_in_every_block_and_the_page_needs_no_other_file():
    blocks = [
        Paragraph(MARKUP),
        Headline(MARKUP, MARKUP, MARKUP),
        ReportTable([MARKUP, MARKUP], [[MARKUP, MARKUP]], MARKUP),
        Chart(MARKUP, lambda axes: axes.bar([MARKUP], [1])),
        Gallery([ReportPhoto(np.zeros((500, 1000, 3), np.uint8), MARKUP, MARKUP)], MARKUP),
    ]
    html = Page(MARKUP, MARKUP, [Section(MARKUP, blocks)]).render_html()
    assert "<b>rust" not in html
    assert "<td>&lt;b&gt;rust&lt;/b&gt; &amp;" in html
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', html))
    chart, photo = map(base64.b64decode, re.findall(r'base64,(.*?)"', html))
    assert MARKUP in ElementTree.fromstring(chart).itertext()
    assert read_photo(photo).shape == (PHOTO_SIDE_PIXELS // 2, PHOTO_SIDE_PIXELS, 3)


def test_the_json_is_strict_whatever_numpy_gave(tmp_path):
    figures = {"row": np.array([1, np.nan]), "count": np.int64(3), "top": float("inf"), "path": Path("a")}
    page = Page("title", "", []).write(tmp_path / "new", figures)
    assert page == tmp_path / "new/report.html"
    written = json.loads(page.with_suffix(".json").read_text())
    assert written == {"row": [1, None], "count": 3, "top": None, "path": "a"}
