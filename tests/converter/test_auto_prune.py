from types import SimpleNamespace

import pytest

from converter.convert import AUTO_FRACTIONS, _most_pruned


@pytest.mark.parametrize("limit", [0, *AUTO_FRACTIONS])
def test_auto_finds_the_most_that_passes_in_a_few_tries(limit):
    tried = []

    def candidate(fraction):
        tried.append(fraction)
        return SimpleNamespace(fraction=fraction, verification=SimpleNamespace(failures=["lost"] * (fraction > limit)))

    assert _most_pruned(SimpleNamespace(candidate=candidate)).fraction == limit
    assert len(set(tried) - {0}) == 3
