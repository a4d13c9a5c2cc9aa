import time

import pytest

from edge.system import board
from edge.system.board import Clock


@pytest.mark.parametrize(
    ("timesyncd", "kernel", "rtc_error", "source"),
    [
        (True, False, None, "ntp"),
        (False, True, 0, "ntp"),
        (False, False, 0, "rtc"),
        (False, False, -1_790_000_000, None),  # It has no battery, and the system has restored its last saved time.
        (False, False, None, None),
    ],
)
def test_clock_is_set_by_a_time_service_or_a_working_rtc(tmp_path, monkeypatch, timesyncd, kernel, rtc_error, source):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    monkeypatch.setattr(board, "_TIME_SYNCED", tmp_path if timesyncd else tmp_path / "missing")
    monkeypatch.setattr(board, "_RTC_FOLDER", tmp_path)
    monkeypatch.setattr(board, "_is_kernel_synchronized", lambda: kernel)
    (tmp_path / "rtc0").mkdir()
    (tmp_path / "rtc0/since_epoch").write_text("" if rtc_error is None else f"{1_800_000_000 + rtc_error}\n")
    clock = Clock()
    assert (clock.source, clock.state == "synchronized", clock.synchronized) == (source, bool(source), source == "ntp")
