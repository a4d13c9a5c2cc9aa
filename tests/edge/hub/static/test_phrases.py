"""The page's phrases, checked against its source."""

import re
from pathlib import Path
from typing import get_args

import pytest
import yaml

import edge.hub
from edge.advice import language_codes
from edge.advice.language import PAGE_WORDS_DIR
from edge.advice.spelling import STATUS_BY_REASON, STATUSES
from edge.hub.ntfy import NtfyFault
from edge.hub.subscriber import REASON_BY_ERROR_CODE
from edge.mqtt.crop_state import ViewProblem

SOURCE = "".join(
    path.read_text() for path in Path(edge.hub.__file__).parent.rglob("*") if path.suffix in (".js", ".py")
)


def load_phrases(code):
    return yaml.load((PAGE_WORDS_DIR / f"{code}.yaml").read_text(), yaml.BaseLoader)["page"]


def find_placeholders(code):
    return {key: set(re.findall(r"\{\w+\}", text)) for key, text in load_phrases(code).items()}


@pytest.mark.parametrize("code", language_codes())
def test_every_language_has_every_phrase_with_the_same_placeholders(code):
    assert find_placeholders(code) == find_placeholders("en")


def test_every_phrase_and_error_in_the_source_is_translated():
    errors = {f"error_{reason}" for reason in re.findall(r'RequestError\("(\w+)"', SOURCE)}
    errors |= {f"error_{reason}" for reason in REASON_BY_ERROR_CODE.values()}
    errors |= {f"device_{problem}" for problem in get_args(ViewProblem)}
    errors |= {f"ntfy_{fault}" for fault in get_args(NtfyFault)}
    assert set(re.findall(r'translate\("(\w+)"', SOURCE)) | errors <= {*load_phrases("en"), "list"}


def test_every_way_of_declining_a_picture_has_a_remedy():
    causes = {*STATUSES, *STATUS_BY_REASON} - {"healthy"}
    assert {f"remedy_{cause}" for cause in causes} == {key for key in load_phrases("en") if key.startswith("remedy_")}


def test_page_never_parses_text_as_markup():
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(", SOURCE)
