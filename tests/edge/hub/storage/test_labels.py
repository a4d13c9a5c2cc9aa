import pytest

from edge.hub.errors import RequestError
from edge.hub.storage.labels import make_label
from tests.edge.hub.helpers import make_health

RUST = make_label(make_health(), "diseased", ["bean_rust"])


def test_labels_past_their_share_are_refused_but_can_be_changed(stores):
    stores.labels.add("bed", "a-1", RUST, bytes(700_000), budget_bytes=10**6)
    with pytest.raises(RequestError, match="labels_full"):
        stores.labels.add("bed", "a-2", RUST, bytes(200_000), budget_bytes=10**6)
    stores.labels.add("bed", "a-1", RUST, bytes(700_000), budget_bytes=10**6)
    assert stores.labels.count() == 1
