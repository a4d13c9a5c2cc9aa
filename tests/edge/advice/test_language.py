import re
from datetime import datetime

import pytest
import yaml

from edge.advice import Adviser, language_codes, load_language
from edge.advice.language import LANGUAGES_DIR
from edge.errors import ConfigError

WHEN = datetime(2027, 1, 2, 13, 40)


def read_bundled_yaml(code):
    return yaml.load((LANGUAGES_DIR / f"{code}.yaml").read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def find_placeholders(section):
    return {key: set(re.findall(r"\{\w+\}", text)) for key, text in section.items()}


def test_four_languages_are_bundled():
    names = {code: load_language(code).name for code in language_codes()}
    assert names.items() >= {"en": "English", "es": "Español", "fr": "Français", "sw": "Kiswahili"}.items()


@pytest.mark.parametrize("code", sorted(set(language_codes()) - {"en"}))
def test_bundled_language_has_every_key_of_english(code):
    english, other = read_bundled_yaml("en"), read_bundled_yaml(code)
    assert other.keys() == english.keys()
    for section in ("say", "crops"):
        assert find_placeholders(other[section]) == find_placeholders(english[section])
    assert other["advice"].keys() == english["advice"].keys()
    for crop, labels in english["advice"].items():
        assert other["advice"][crop].keys() == labels.keys()
        for label, entry in other["advice"][crop].items():
            assert entry["name"][0].islower()
            assert len(entry.get("now", labels[label]["now"])) == len(labels[label]["now"])


def test_dates_and_lists():
    english, french = load_language("EN"), load_language("fr")
    assert english.date(WHEN, with_time=True) == "2 Jan 2027, 13:40"
    assert french.date(WHEN, with_time=False) == "2 janv. 2027"
    assert [english.join_names(list(names)) for names in ("", "a", "ab", "abc")] == ["", "a", "a and b", "a, b and c"]
    assert french.join_names(["a", "b"]) == "a et b"


def test_say_leaves_braces_in_values_alone():
    assert load_language("en").say("found", diseases=r"{diseases.__class__} \1") == r"{diseases.__class__} \1 found"


def test_a_file_adds_a_language_over_english(tmp_path):
    path = tmp_path / "pt.yaml"
    path.write_text(
        "name: Português\nsay: {found: 'há {diseases}'}\npage: {anything: no}\n"
        "advice: {bean: {rust: {name: ferrugem}}}",
        encoding="utf-8",
    )
    language = load_language(str(path))
    assert language is load_language(str(path))
    assert (language.code, language.name) == ("pt", "Português")
    assert (language.say("found", diseases="x"), language.say("simulated")) == ("há x", "simulated")
    assert language.page == load_language("en").page | {"anything": "no"}
    assert language.date(WHEN, with_time=False) == "2 Jan 2027"
    advice = Adviser(language).advice("bean", "bean_rust")
    assert (advice.name, advice.language) == ("ferrugem", "en")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: name is missing"),
        ("name: X\nmonth: []", "line 2: unknown key 'month'; did you mean 'months'"),
        ("name: X\nmonths: [a, b]", "line 2: months must be a list of twelve"),
        ("name: X\nsay:\n  fonud: x", "line 3: unknown key 'fonud'; did you mean 'found'"),
        ("name: X\nsay:\n  found: x", "line 3: found must have the same words in braces as '{diseases} found'"),
        ("name: X\nsay:\n  found: a {diseases} {diseases.__class__}", "line 3: found must have the same words"),
        ("name: X\nsay:\n  found: {diseases}", "line 3: found must be plain text; put text in quotes"),
    ],
)
def test_mistake_in_a_language_names_its_line(tmp_path, text, message):
    path = tmp_path / "xx.yaml"
    path.write_text(text)
    with pytest.raises(ConfigError, match=re.escape(f"{path}, {message}")):
        load_language(str(path))


@pytest.mark.parametrize("code", ["Spanish", "", "../languages/en", "\0.yaml"])
def test_unknown_language_lists_the_choices(code):
    with pytest.raises(ConfigError, match="give one of en, es"):
        load_language(code)
