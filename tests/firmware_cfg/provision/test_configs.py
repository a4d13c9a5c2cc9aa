import pytest

from firmware_cfg.provision.configs import set_yaml_keys


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n  x: 1\n  y:\n    - 2\n# b\nb: 2\n", "a: new\n# b\nb: 2\n"),
        ("a: |\n  old\nb: 2", "a: new\nb: 2"),
        ("b: 2  # two", "b: 2  # two\na: new\n"),
        ("{b: x}", "b: x\na: new\n"),
    ],
)
def test_setting_a_key_leaves_the_rest(before, after):
    assert set_yaml_keys(before, {"a": "new"}) == after
