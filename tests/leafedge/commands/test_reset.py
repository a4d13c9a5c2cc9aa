from contextlib import closing

from edge.mqtt.crop_state import CropState, Evidence
from edge.outbox.outbox import Outbox
from tests.cli import leafedge
from tests.device import store


def test_reset_forgets_the_crop_and_the_receipts_and_nothing_else(tmp_path):
    config = tmp_path / "device.yaml"
    config.write_text("device: bed-1\ncamera: {type: folder, path: photos}\n")
    assert "nothing to reset" in leafedge("reset", "--config", config, status=1).output
    with closing(Outbox(tmp_path / "state", budget=10**6)) as outbox:
        store(outbox, receipt=7, crop=CropState(diseases={"rust": Evidence(confirmed=True)}))
        assert "another leafedge daemon" in leafedge("reset", "--config", config, status=1).output
    (tmp_path / "state/hub").mkdir()
    (tmp_path / "state/hub/labels.db").write_text("labels")

    assert (
        "Diseases forgotten: rust. Messages that still wait to be sent: 2."
        in leafedge("reset", "--config", config).output
    )
    assert "will not be sent: 2." in leafedge("reset", "--unsent", "--config", config).output
    with closing(Outbox(tmp_path / "state", budget=10**6)) as outbox:
        assert (outbox.is_done(7), outbox.state.crop, outbox.queued) == (False, CropState(), 0)
    assert (tmp_path / "state/hub/labels.db").read_text() == "labels"
