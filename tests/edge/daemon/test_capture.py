from datetime import datetime

from edge.daemon.alerts import DAY_SECONDS


def test_pictures_are_taken_at_the_interval(start):
    with start(interval=100) as device:
        device.step(99)
        assert len(device.stored("diagnosis")) == 1
        device.step(1)
        assert len(device.stored("diagnosis")) == 2


def test_night_takes_no_pictures_until_a_blind_day_puts_the_clock_in_doubt(start, clock):
    hour = datetime.fromtimestamp(clock.time()).hour
    with start(interval=300, daylight=f"{(hour + 3) % 24}:00-{(hour + 9) % 24}:00") as device:
        assert (device.health["paused"], device.stored("diagnosis")) == ("night", [])
        device.step(DAY_SECONDS + 60)
        assert (device.health["blind"], device.health["paused"]) == (True, None)
        device.step()
        assert (device.health["blind"], device.health["paused"]) == (False, "night")
        assert [alert["event_type"] for alert in device.stored("alert")] == ["blind"]
        assert len(device.stored("diagnosis")) == 1


def test_heat_slows_the_pace_until_the_board_has_cooled(start, thermal_zone):
    thermal_zone.write_text("80000")
    with start(interval=100) as device:
        assert (device.health["interval"], device.health["temperature"]) == (400, 80)
        assert "heat" in device.health["faults"]
        thermal_zone.write_text("72000")
        device.step(200)
        assert (device.health["temperature"], len(device.stored("diagnosis"))) == (72, 1)
        thermal_zone.write_text("69000")
        device.step(20)
        assert (device.health["faults"], device.health["interval"], len(device.stored("diagnosis"))) == ({}, 100, 2)
