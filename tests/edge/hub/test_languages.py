from edge.config.device import HubConfig
from edge.hub.fleet import TrackedDevice
from edge.hub.languages import PageLanguages


def test_edited_advice_shows_and_a_mistake_keeps_the_earlier_text(tmp_path):
    def read_after(text):
        advice.write_text(text)
        assert languages.reload_advice() and not languages.reload_advice()
        adviser = languages.get_adviser(languages.default, TrackedDevice("bed"))
        return adviser.name("bean", "bean_rust"), languages.advice_is_faulty

    (advice := tmp_path / "advice.yaml").write_text("bean: {rust: {name: dust}}\n")
    languages = PageLanguages(HubConfig(advice=advice))
    assert read_after("bean: {rust: {name: red dust}}\n") == ("red dust", False)
    assert read_after("bean: {rust: [\n") == ("red dust", True)
    assert read_after("bean: {rust: {name: brown dust}}\n") == ("brown dust", False)
