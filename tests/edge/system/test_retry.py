import logging

from edge.system.retry import Backoff, ThrottledLog


def test_backoff_doubles_up_to_its_limit_and_starts_again_after_a_success():
    backoff = Backoff(1, 5)
    assert [backoff.fail() for _ in range(5)] == [1, 2, 4, 5, 5]
    backoff.reset()
    assert backoff.due
    assert backoff.fail() == 1


def test_backoff_is_due_only_after_the_wait():
    now = 100
    backoff = Backoff(2, 60, now=lambda: now)
    backoff.fail()
    now = 101.5
    assert (backoff.due, backoff.seconds_left) == (False, 0.5)
    now = 102
    assert (backoff.due, backoff.seconds_left) == (True, 0)


def test_throttled_log_lets_one_warning_through_in_each_period(caplog):
    now = 0
    log = ThrottledLog(logging.getLogger("test"), 60, now=lambda: now)
    for now in (0, 59, 60, 61):
        log.warning("at %d", now)
    assert caplog.messages == ["at 0", "at 60"]


def test_throttled_log_without_a_period_warns_again_only_after_a_reset(caplog):
    log = ThrottledLog(logging.getLogger("test"))
    assert not log.reset()
    log.warning("first")
    log.warning("second")
    assert log.reset()
    log.warning("third")
    assert caplog.messages == ["first", "third"]
