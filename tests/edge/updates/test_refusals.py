import json
import tracemalloc
import zlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.updates import trial
from edge.updates.keys import SigningKey, generate_keys
from edge.updates.protocol import Update
from tests.edge.updates.rig import BEANS, COFFEE, SIMULATED, UNLOADABLE, Rig


def assert_refused(rig, update, reason, model=SIMULATED):
    outcome = rig.settle(update)
    assert (outcome.status, rig.updates.model) == ("refused", model)
    assert reason in outcome.detail
    assert reason in rig.updates.faults["update"]
    assert len(rig.updates.subscriptions) == 2


def test_device_without_a_key_takes_nothing(rig):
    rig.restart(update_key=None)
    update = rig.put(BEANS)
    rig.updates.receive(update.topic, update.payload)
    assert not rig.step()
    assert (rig.updates.subscriptions, rig.updates.health.key, rig.updates.faults) == (frozenset(), None, {})


def test_key_that_cannot_be_read_is_a_fault(rig):
    rig.restart(update_key=rig.folder / "gone.pub")
    assert "gone.pub: No such file" in rig.updates.faults["update"]
    assert (rig.updates.subscriptions, rig.updates.model) == (frozenset(), SIMULATED)


def test_wrong_key_fetches_nothing_and_does_not_raise_the_version(rig):
    forged = rig.put(BEANS, key=SigningKey(generate_keys()[0]), version=10**9)
    assert_refused(rig, forged, "not signed")
    assert rig.delivered == [forged.topic]
    rig.install(BEANS)
    assert rig.updates.faults == {}


def test_unsigned_manifest_is_refused(rig):
    signed = rig.put(BEANS)
    unsigned = Update.read(json.dumps({"manifest": json.loads(signed.payload)["manifest"]}).encode())
    rig.publish(unsigned.topic, unsigned.payload)
    assert_refused(rig, unsigned, "not signed")


@pytest.mark.parametrize(("old", "new"), [(b"bed-2", b"bed-1"), (b'"version":1', b'"version":9')])
def test_edited_manifest_is_refused(rig, old, new):
    edited = Update.read(rig.put(BEANS, target="bed-2").payload.replace(old, new))
    rig.publish("leafedge/bed-1/update/model", edited.payload)
    assert_refused(rig, edited, "not signed")


@pytest.mark.parametrize("topic", ["bed-1/update/model", "@all/update/model", "bed-1/update/settings"])
def test_update_for_another_device_is_refused(rig, topic):
    update = rig.put(BEANS, target="bed-2")
    rig.publish(f"leafedge/{topic}", update.payload)
    assert_refused(rig, update, "signed for leafedge/bed-2/")


def test_replay_is_refused_after_a_restart(rig):
    old = rig.install(BEANS)
    rig.install(COFFEE)
    rig.restart()
    rig.publish(old.topic, old.payload)
    assert_refused(rig, old, "older", COFFEE)


@pytest.mark.parametrize(
    ("chunk", "reason"), [(b"noise", "chunk 1 is damaged"), (zlib.compress(bytes(1 << 17)), "not what was signed")]
)
def test_damaged_content_is_refused_and_not_fetched_again(rig, chunk, reason):
    update = rig.put(BEANS)
    rig.retained[f"{update.content_topic}/1"] = chunk
    assert_refused(rig, update, reason)
    rig.restart()
    rig.step()
    assert len(rig.updates.subscriptions) == 2


def test_oversized_update_is_refused_unfetched(rig):
    assert_refused(rig, rig.put(b"", size=1 << 40), "the limit is")


def test_decompression_bomb_is_not_unpacked(rig):
    update = rig.put(BEANS)
    rig.retained[f"{update.content_topic}/0"] = zlib.compress(bytes(30 << 20))
    rig.step()
    tracemalloc.start()
    try:
        assert_refused(rig, update, "too large")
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
def test_signed_text_is_checked_again_on_the_device(rig, slot, text, reason):
    config = rig.updates.config
    assert_refused(rig, rig.put(text, slot), reason)
    assert rig.updates.config is config


def test_model_that_does_not_load_fails_its_trial(tmp_path):
    rig = Rig(tmp_path)
    assert_refused(rig, rig.put(UNLOADABLE), "failed its trial: LiteRT cannot load")


@pytest.mark.parametrize(("name", "reason"), [("SIGSEGV", "crashed"), ("SIGALRM", "did not end")])
def test_trial_that_dies_leaves_the_old_model(tmp_path, monkeypatch, name, reason):
    program = f"import resource as r, signal as s; r.setrlimit(r.RLIMIT_CORE, (0, 0)); s.raise_signal(s.{name})"
    monkeypatch.setattr(trial, "_CHILD", ("-c", program))
    rig = Rig(tmp_path)
    assert_refused(rig, rig.put(BEANS), reason)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(start=st.integers(0, 330), length=st.integers(0, 40), noise=st.binary(min_size=1, max_size=8))
def test_no_change_to_a_manifest_gets_other_content_accepted(rig, start, length, noise):
    update = rig.put(b"interval: 7", "settings")
    payload = update.payload[:start] + noise + update.payload[start + length :]
    rig.publish(update.topic, payload)
    rig.step()
    assert rig.updates.health.outcomes[0].status == "refused" or Update.read(payload).manifest == update.manifest
