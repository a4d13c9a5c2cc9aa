import re
from pathlib import Path

import pytest
import yaml

import edge.hub
from edge.advice import language_codes
from edge.advice.language import BUNDLED

SOURCE = "".join(
    path.read_text() for path in Path(edge.hub.__file__).parent.rglob("*") if path.suffix in (".js", ".py")
)


def page_words(code):
    return yaml.load((BUNDLED / f"{code}.yaml").read_text(), yaml.BaseLoader)["page"]


@pytest.mark.parametrize("code", language_codes())
def test_every_language_has_every_phrase_with_the_same_blanks(code):
    blanks = [{key: set(re.findall(r"\{\w+\}", text)) for key, text in page_words(one).items()} for one in (code, "en")]
    assert blanks[0] == blanks[1]


def test_every_phrase_and_refusal_in_the_source_has_words():
    refusals = {f"error_{reason}" for reason in re.findall(r'Refusal\("(\w+)"', SOURCE)}
    assert set(re.findall(r'translate\("(\w+)"', SOURCE)) | refusals <= {*page_words("en"), "list"}


def test_page_never_parses_text_as_markup():
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(", SOURCE)
