"""Which of the updates on the broker a device takes: crops, formats, trials and resets."""

from tests.edge.updates.harness import BEANS, BEANS_2, COFFEE, SIMULATED, damage

COFFEE_2 = COFFEE.with_card(name="coffee-2")


def test_device_takes_its_own_crops_model_and_does_not_fetch_another(harness):
    beans, coffee = harness.ship(BEANS, target="@all"), harness.ship(COFFEE, target="@all")
    assert harness.wait_for_outcome(beans).status == "installed"
    assert "--change-crop" in harness.wait_for_outcome(coffee).detail
    assert (harness.receiver.model, harness.receiver.faults) == (BEANS, {})
    assert not [topic for topic in harness.delivered if topic.startswith(coffee.content_topic)]


def test_other_crop_by_name_is_a_fault_until_a_newer_model_comes(harness):
    harness.wait_for_outcome(harness.ship(COFFEE))
    assert "--change-crop" in harness.receiver.faults["update"]
    harness.install(BEANS, target="@all")
    harness.step()
    assert harness.receiver.faults == {}


def test_manifest_of_the_last_release_is_checked_once_its_model_is_fetched(harness):
    outcome = harness.wait_for_outcome(harness.ship(COFFEE.to_bytes(), target="@all"))
    assert (outcome.status, harness.receiver.model) == ("refused", SIMULATED)
    assert "--change-crop" in outcome.detail


def test_offline_device_changes_its_crop_and_then_takes_that_crops_newest_model(harness):
    harness.ship(COFFEE, change_crop=True)
    harness.ship(COFFEE_2, target="@all")
    harness.ship(BEANS, target="@all")
    for _ in range(6):
        harness.step()
    assert harness.receiver.model == COFFEE_2


def test_model_of_a_newer_format_is_taken_after_an_upgrade(harness, monkeypatch):
    with monkeypatch.context() as old_software:
        old_software.setattr("edge.updates.waiting.CARD_FORMAT", BEANS.card.format - 1)
        update = harness.ship(BEANS, target="@all")
        assert (harness.wait_for_outcome(update).status, harness.delivered) == ("refused", [update.topic])
        assert "upgrade leafedge" in harness.receiver.faults["update"]
    harness.restart()
    assert harness.wait_for_outcome(update).status == "installed"


def test_device_with_no_model_takes_none_that_is_sent_to_all(harness):
    (harness.folder / "bad.tflite").write_text("no model")
    harness.restart(model=str(harness.folder / "bad.tflite"))
    assert "by name" in harness.wait_for_outcome(harness.ship(BEANS, target="@all")).detail


def test_another_crops_model_never_stands_in_for_a_damaged_one(harness):
    harness.install(BEANS)
    harness.install(COFFEE, change_crop=True)
    damage(harness.find_file(COFFEE))
    harness.restart()
    assert harness.receiver.model is None
    assert [harness.step(), harness.step(), harness.receiver.model] == [False, True, COFFEE]


def test_trial_runs_beside_the_model_and_is_promoted_without_a_download(harness):
    harness.install(BEANS, "trial", target="@all")
    harness.restart()
    receiver = harness.receiver
    assert (receiver.model, receiver.trial_model, receiver.health.trial) == (SIMULATED, BEANS, BEANS.card.name)
    assert (receiver.health.shipped, receiver.health.model) == ((), None)
    promotion = harness.install(BEANS)
    assert (receiver.model, receiver.trial_model, receiver.withdrawals) == (BEANS, None, ())
    assert not [topic for topic in harness.delivered if topic.startswith(promotion.content_topic)]


def test_trial_that_has_ended_is_dropped_and_is_not_started_late(harness):
    harness.install(BEANS, "trial")
    harness.ship(BEANS_2, "trial", target="@all")
    assert harness.wait_for_outcome(harness.ship(b"", "trial")).status == "rolled_back"
    assert not any(harness.step() for _ in range(3))
    assert harness.receiver.trial_model is None
    assert list(harness.updates_dir.glob("*.tflite")) == [harness.find_file(SIMULATED)]


def test_newer_model_ends_a_trial_and_says_so(harness, caplog):
    trial = harness.install(BEANS, "trial")
    harness.install(BEANS_2)
    assert (harness.receiver.trial_model, harness.find_outcome(trial).status) == (None, "skipped")
    assert f"trial {BEANS.card.name} was withdrawn" in caplog.text


def test_reset_waits_for_the_model_and_is_asked_for_until_it_is_finished(harness):
    model, reset = harness.ship(BEANS), harness.ship(b"", "reset")
    harness.step()
    assert not harness.receiver.pending_reset
    harness.wait_for_outcome(model)
    harness.restart()
    harness.step()
    assert harness.receiver.pending_reset
    harness.receiver.finish_reset()
    assert not harness.receiver.pending_reset
    assert harness.wait_for_outcome(reset).status == "installed"
    harness.restart()
    harness.step()
    assert not harness.receiver.pending_reset


def test_stale_manifest_is_a_fault_only_until_the_broker_has_the_newest_again(harness):
    model = harness.install(BEANS)
    rollback = harness.ship_rollback(BEANS)
    harness.wait_for_outcome(rollback)
    for update, has_fault in [(model, True), (rollback, False)]:
        harness.publish(update.topic, update.payload)
        harness.step()
        assert (harness.receiver.model, bool(harness.receiver.faults)) == (SIMULATED, has_fault)


def test_unsigned_messages_on_many_topics_do_not_pile_up(harness):
    harness.step()
    for number in range(100):
        harness.publish(f"leafedge/@all/update/model-{number:012x}", b"junk")
    harness.step()
    assert len(harness.receiver.health.outcomes) == 32
    harness.install(BEANS, target="@all")
