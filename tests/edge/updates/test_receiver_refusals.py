import json
import tracemalloc
import zlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.updates import smoke_test
from edge.updates.keys import SigningKey, generate_private_key
from edge.updates.protocol import Update, compute_update_id
from tests.edge.updates.harness import BEANS, BEANS_2, SIMULATED, UNLOADABLE, ReceiverHarness


def assert_refused(harness, update, reason, model=SIMULATED):
    outcome = harness.wait_for_outcome(update)
    assert (outcome.status, harness.receiver.model) == ("refused", model)
    assert reason in outcome.detail
    assert reason in harness.receiver.faults["update"]
    assert len(harness.receiver.subscriptions) == 2


def test_device_without_a_key_takes_nothing(harness):
    harness.restart(update_key=None)
    update = harness.ship(BEANS)
    harness.receiver.receive(update.topic, update.payload)
    assert not harness.step()
    assert (harness.receiver.subscriptions, harness.receiver.health.key, harness.receiver.faults) == (
        frozenset(),
        None,
        {},
    )


def test_key_that_cannot_be_read_is_a_fault(harness):
    harness.restart(update_key=harness.folder / "gone.pub")
    assert "gone.pub: No such file" in harness.receiver.faults["update"]
    assert (harness.receiver.subscriptions, harness.receiver.model) == (frozenset(), SIMULATED)


def test_wrong_key_fetches_nothing_and_does_not_raise_the_version(harness):
    forged = harness.ship(BEANS, key=SigningKey(generate_private_key()), version=10**9)
    assert_refused(harness, forged, "not signed")
    assert harness.delivered == [forged.topic]
    harness.install(BEANS)
    assert harness.receiver.faults == {}


def test_unsigned_manifest_is_refused(harness):
    signed = harness.ship(BEANS)
    unsigned = Update.decode(json.dumps({"manifest": json.loads(signed.payload)["manifest"]}).encode())
    harness.publish(unsigned.topic, unsigned.payload)
    assert_refused(harness, unsigned, "not signed")


@pytest.mark.parametrize(("old", "new"), [(b"bed-2", b"bed-1"), (b'"version":1', b'"version":9')])
def test_edited_manifest_is_refused(harness, old, new):
    edited = Update.decode(harness.ship(BEANS, target="bed-2").payload.replace(old, new))
    harness.publish("leafedge/bed-1/update/model", edited.payload)
    assert_refused(harness, edited, "not signed")


@pytest.mark.parametrize("topic", ["bed-1/update/model", "@all/update/model", "bed-1/update/settings"])
def test_update_for_another_device_is_refused(harness, topic):
    update = harness.ship(BEANS, target="bed-2")
    harness.publish(f"leafedge/{topic}", update.payload)
    assert_refused(harness, update, "signed for leafedge/bed-2/")


def test_replay_is_refused_after_a_restart(harness):
    old = harness.install(BEANS)
    harness.install(BEANS_2)
    harness.restart()
    harness.publish(old.topic, old.payload)
    assert_refused(harness, old, "older", BEANS_2)


@pytest.mark.parametrize(
    ("chunk", "reason"), [(b"noise", "chunk 1 is damaged"), (zlib.compress(bytes(1 << 17)), "not what was signed")]
)
def test_damaged_content_is_refused_and_not_fetched_again(harness, chunk, reason):
    update = harness.ship(BEANS)
    harness.retained[f"{update.content_topic}/1"] = chunk
    assert_refused(harness, update, reason)
    harness.restart()
    harness.step()
    assert len(harness.receiver.subscriptions) == 2


def test_oversized_update_is_refused_unfetched(harness):
    assert_refused(harness, harness.ship(b"", size=1 << 40), "the limit is")


def test_decompression_bomb_is_not_unpacked(harness):
    update = harness.ship(BEANS)
    harness.retained[f"{update.content_topic}/0"] = zlib.compress(bytes(30 << 20))
    harness.step()
    tracemalloc.start()
    try:
        assert_refused(harness, update, "too large")
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("slot", "text", "reason"),
    [
        ("settings", b"mqtt: {port: 1}", "'mqtt' cannot be shipped"),
        ("settings", b"update_key: mine.pub", "'update_key' cannot be shipped"),
        ("settings", b"language: mine.yaml", "bundled"),
        ("settings", b"interval: -1", "interval"),
        ("advice", b"bean: [", "not valid YAML"),
    ],
)
def test_signed_text_is_checked_again_on_the_device(harness, slot, text, reason):
    config = harness.receiver.config
    assert_refused(harness, harness.ship(text, slot), reason)
    assert harness.receiver.config is config


def test_model_that_does_not_load_fails_its_smoke_test(tmp_path):
    harness = ReceiverHarness(tmp_path)
    assert_refused(harness, harness.ship(UNLOADABLE), "failed its smoke test: LiteRT cannot load")


@pytest.mark.parametrize(("name", "reason"), [("SIGSEGV", "crashed"), ("SIGALRM", "did not end")])
def test_smoke_test_that_dies_leaves_the_old_model(tmp_path, monkeypatch, name, reason):
    program = f"import resource as r, signal as s; r.setrlimit(r.RLIMIT_CORE, (0, 0)); s.raise_signal(s.{name})"
    monkeypatch.setattr(smoke_test, "_CHILD_ARGUMENTS", ("-c", program))
    harness = ReceiverHarness(tmp_path)
    assert_refused(harness, harness.ship(BEANS), reason)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(start=st.integers(0, 330), length=st.integers(0, 40), noise=st.binary(min_size=1, max_size=8))
def test_no_change_to_a_manifest_gets_other_content_accepted(harness, start, length, noise):
    update = harness.ship(b"interval: 7", "settings")
    payload = update.payload[:start] + noise + update.payload[start + length :]
    harness.publish(update.topic, payload)
    harness.step()
    (outcome,) = [outcome for outcome in harness.receiver.health.outcomes if outcome.id == compute_update_id(payload)]
    assert outcome.status == "refused" or Update.decode(payload).manifest == update.manifest
