"""A correction reaches a real daemon, even one that was away when it was made."""

from edge.config.camera import SimulatedConfig
from tests.device import running_daemon
from tests.edge.hub.helpers import hub_in_thread

BED = "/api/devices/bed-1"


def test_wrong_withdraws_the_evidence_once_the_device_is_back_and_undo_restores_it(tmp_path, broker):
    settings = {"camera": SimulatedConfig(), "interval": 1000}
    with hub_in_thread(tmp_path, broker.port) as hub:
        with running_daemon(tmp_path, broker.port, **settings):
            card = hub.card(lambda card: card["evidence"] and card["pictured"] and "withdraw" in card["commands"])
            picture = card["evidence"][0]["picture"]
            assert hub.get(f"{BED}/pictures/{picture}/clean.jpg").status == 200
        hub.card(lambda card: card["link"] == "offline")
        assert hub.post(f"{BED}/label", {"id": picture, "answer": "healthy"}).status == 200
    with hub_in_thread(tmp_path, broker.port) as hub, running_daemon(tmp_path, broker.port, **settings):
        (withdrawal,) = hub.card(lambda card: card["withdrawn"])["withdrawn"]
        assert (withdrawal["name"], withdrawal["picture"]) == ("bean rust", picture)
        hub.post(f"{BED}/label", {"id": picture, "answer": None})
        assert hub.card(lambda card: not card["withdrawn"])["diseases"] == ["bean rust"]
