import pytest

from edge.hub import pairing
from edge.hub.errors import RequestError
from tests.edge.hub.helpers import FakeClock


@pytest.mark.parametrize("seconds", [pairing.CODE_LIFETIME_MINUTES * 60 + 1, -5], ids=["too old", "clock went back"])
def test_code_expires(stores, monkeypatch, seconds):
    monkeypatch.setattr(pairing, "time", clock := FakeClock())
    code = stores.pairing.create_code()
    clock.advance(seconds)
    with pytest.raises(RequestError, match="wrong_code"):
        stores.pairing.redeem_code(code, "phone")


def test_no_two_phones_have_one_name(stores):
    for _ in range(3):
        stores.pairing.redeem_code(stores.pairing.create_code(), "Android")
    stores.pairing.rename(1, " Amina\n")
    stores.pairing.rename(3, "Amina")
    assert [phone.name for phone in stores.pairing.list_phones()] == ["Amina", "Android 2", "Amina 3"]
