import json
from dataclasses import asdict

import msgspec
import pytest

from edge.cameras.camera import CameraHealth
from edge.mqtt.commands import (
    COMMANDS,
    Capture,
    CaptureReply,
    Collected,
    CollectedReply,
    CommandReply,
    ErrorReply,
    LeafVerdict,
)
from edge.mqtt.fields import MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS, decode_message, to_message_time
from edge.mqtt.health import Health, UpdateOutcome, UpdateReport
from edge.mqtt.messages import Alert, DiagnosisMessage

TIME = to_message_time(1_800_000_000)
# These three are as release 0.2.0 publishes them.
HEALTH = (
    b'{"schema":1,"version":"0.2.0","name":null,"language":"en","interval":300.0,"paused":null,"simulated":false,'
    b'"diseases":["bean_rust"],"suspected":[],"blind":false,'
    b'"camera":{"type":"folder","error":null,"unreadable":1,"unreadable_photos":["a.jpg: empty"]},'
    b'"ignored":[{"x":0.5,"y":0.5,"radius":0.08}],"collect":false,"delegate":"xnnpack","model":"bean-1","crop":"bean",'
    b'"labels":["bean_rust","healthy"],"healthy_labels":["healthy"],"multi_label":false,'
    b'"update":{"key":null,"model":null,"shipped":[],"interrupted":false,"outcomes":[]},'
    b'"newest":{"diagnosis":"9f-3","alert":null},"queue":0,"dropped":0,"dropped_diagnoses":0,"outbox_full":false,'
    b'"faults":{},"refused":{},"temperature":null,"disk_free_mb":900,"clock":"unverified",'
    b'"time":"2027-01-02T13:40:05+00:00"}'
)
ALERT = (
    b'{"schema":1,"id":"9f-1","device":"bed-1","time":"2027-01-02T13:40:05Z","clock":"unverified",'
    b'"event_type":"confirmed","labels":["bean_rust"],"affected":null,"diagnosis":"9f-3","message":"M","simulated":false}'
)
DIAGNOSIS = (
    b'{"schema":1,"source":null,"model":"bean-1","crop":"bean","status":"healthy","labels":[],"confidence":0.9,'
    b'"scores":{"bean_rust":0.1,"healthy":0.9},"hotspot":null,"id":"9f-3","device":"bed-1","clock":"unverified",'
    b'"simulated":false,"time":"2027-01-02T13:40:05+00:00","heatmap":null,"heatmap_extent":null}'
)


def changed(payload, **changes):
    return json.dumps(json.loads(payload) | changes).encode()


def test_published_form_is_unchanged_but_for_new_fields():
    assert decode_message(DIAGNOSIS, DiagnosisMessage).encode() == DIAGNOSIS
    health, released = json.loads(decode_message(HEALTH, Health).encode()), json.loads(HEALTH)
    assert health["update"].items() >= released.pop("update").items() and health.items() >= released.items()
    assert json.loads(decode_message(ALERT, Alert).encode()) == json.loads(ALERT) | {"reason": None, "previous": None}
    assert decode_message(HEALTH, Health).commands is None


def test_reader_accepts_alerts_faults_and_update_statuses_that_it_does_not_know():
    assert decode_message(changed(ALERT, event_type="flood", reason="rain"), Alert).event_type == "flood"
    update = {"outcomes": [{"id": "a", "target": "bed-1", "slot": "model", "status": "paused"}]}
    health = decode_message(changed(HEALTH, update=update, fault_codes={"pump": "dry"}, unknown_reason="fog"), Health)
    assert (health.update.outcomes[0].status, health.fault_codes) == ("paused", {"pump": "dry"})
    assert Capture().decode_reply(b'{"ok":false,"error":"no","code":"asleep"}').code == "asleep"


def test_reader_accepts_a_reason_that_it_does_not_know():
    assert decode_message(changed(DIAGNOSIS, reason="wet"), DiagnosisMessage).reason == "wet"
    assert decode_message(b'{"status":"unsure","confidence":0.5,"reason":"wet"}', LeafVerdict).reason == "wet"


def test_stored_diagnosis_leaves_out_its_defaults_and_reads_back():
    message = decode_message(DIAGNOSIS, DiagnosisMessage)
    stored = msgspec.json.encode(message)
    assert b"null" not in stored and decode_message(stored, DiagnosisMessage) == message


def test_longest_interval_on_a_hot_board_is_accepted():
    assert decode_message(changed(HEALTH, interval=4 * 86400), Health).interval == 4 * 86400


def test_reader_cuts_long_texts_and_lists():
    long = "x" * 5000
    camera = asdict(CameraHealth("rtsp", long))
    health = decode_message(changed(HEALTH, faults={"model": long}, camera=camera, crop=long, labels=[long]), Health)
    assert health.faults["model"] == health.camera.error == long[:MAX_TEXT_CHARACTERS]
    assert health.crop == health.labels[0] == long[:MAX_NAME_CHARACTERS]
    diagnosis = decode_message(changed(DIAGNOSIS, source=long, labels=[long] + ["rust"] * 200), DiagnosisMessage)
    assert (len(diagnosis.source), len(diagnosis.labels)) == (MAX_TEXT_CHARACTERS, 100)
    assert diagnosis.labels[0] == health.labels[0]


@pytest.mark.parametrize("letter", ["x", "\N{LEAF FLUTTERING IN WIND}", "\x01"])
@pytest.mark.parametrize(("count", "length"), [(3, 100_000), (5000, 10), (1200, 400)])
def test_reader_accepts_whatever_a_device_writes(letter, count, length):
    text = letter * 100_000
    labels = tuple(f"{number}{letter * length}" for number in range(count))
    outcome = UpdateOutcome(id="0" * 16, target="bed-1", slot="model", status="refused", detail=text)
    health = Health(
        time=TIME,
        model=text,
        crop=text,
        camera=CameraHealth("folder", text, 10, (text,) * 10),
        update=UpdateReport(model="a" * 64, outcomes=(outcome,) * 15),
        **dict.fromkeys(("labels", "healthy_labels", "diseases", "suspected"), labels),
        **dict.fromkeys(("faults", "refused"), dict.fromkeys("abcdefghi", text)),
    )
    received = decode_message(health.encode(), Health)
    assert (received.time, received.update.model, list(received.faults)) == (TIME, "a" * 64, list("abcdefghi"))

    heatmap, scores = ((0.5,) * 14,) * 14, dict.fromkeys(labels, 0.5)
    diagnosis = DiagnosisMessage(
        id="a-1", time=TIME, status="diseased", source=text, labels=labels, scores=scores, heatmap=heatmap
    )
    assert decode_message(diagnosis.encode(), DiagnosisMessage).heatmap == heatmap

    alert = Alert(id="a-1", device="d", time=TIME, clock="unverified", event_type="cleared", labels=labels, message="M")
    assert decode_message(alert.encode(), Alert).labels[0].startswith("0")


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        (changed(HEALTH, padding="x" * 70_000), Health),
        (changed(HEALTH, name="x" * 301), Health),
        (changed(HEALTH, interval=-1), Health),
        (changed(HEALTH, camera={"type": "usb", "unreadable": -1}), Health),
        (changed(HEALTH, time="9999-01-01T00:00:00Z"), Health),
        (b'{"deep": ' + b"[" * 60_000, Health),
        (b'{"name": "\xff"}', Health),
        (changed(DIAGNOSIS, id="../x-1"), DiagnosisMessage),
        (changed(DIAGNOSIS, confidence=7), DiagnosisMessage),
        (changed(DIAGNOSIS, heatmap=[[0], [0, 1]]), DiagnosisMessage),
    ],
    ids=lambda value: getattr(value, "__name__", "bad"),
)
def test_reader_rejects_what_no_device_writes(payload, kind):
    with pytest.raises(ValueError):
        decode_message(payload, kind)


def test_each_command_has_a_reply_type_of_its_own():
    assert all(issubclass(kind.reply_type, CommandReply) for kind in COMMANDS.values())
    assert [kind.reply_type.__name__.lower() for kind in COMMANDS.values()] == [f"{name}reply" for name in COMMANDS]


def test_reply_is_decoded_as_its_commands_or_as_an_error():
    assert Capture().decode_reply(b'{"ok":true,"id":"a-1"}') == CaptureReply(ok=True, id="a-1")
    assert Capture().decode_reply(b'{"ok":false,"error":"no"}') == ErrorReply(ok=False, error="no")
    with pytest.raises(ValueError, match="id"):
        Capture().decode_reply(b'{"ok":true}')
    assert msgspec.json.encode(Collected().decode_reply(b'{"ok":true}')) == b'{"ok":true}'
    assert Collected().decode_reply(b'{"ok":true}') == CollectedReply(ok=True)
