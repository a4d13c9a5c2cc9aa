"""The standing and its alerts as sentences in the farmer's language."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from edge.advice import Adviser, Language, Overrides
from edge.daemon.alerts import AlertEvent, AlertRules, CropState

MAX_SUMMARY = 255  # The most that Home Assistant shows as a state.
Failure = Literal["camera_failed", "model_failed"]


class Sentences:
    """Each is dated in the device's own time zone."""

    def __init__(self, language: Language, overrides: Overrides, crop: str, *, simulated: bool) -> None:
        self.language, self._crop, self._simulated = language, crop, simulated
        self._adviser = Adviser(language, overrides)

    def summary(self, standing: CropState, now: float, rules: AlertRules, failure: Failure | None = None) -> str:
        """Dated by the last usable picture."""
        say, clauses = self.language.say, []
        if standing.confirmed:
            clauses.append(say("found", diseases=self.listed(standing.confirmed)))
        elif standing.state(now, rules, failed=bool(failure)) == "healthy":
            clauses.append(say("was_healthy" if standing.suspected else "healthy"))
        if standing.suspected:
            clauses.append(say("possible", diseases=self.listed(standing.suspected)))
        if failure:
            clauses.append(say(failure))
        elif standing.last_usable is None:
            clauses.append(say("no_picture_yet"))
        elif not (clauses and standing.is_fresh(standing.last_usable, now, rules)):
            clauses.append(say("no_picture_since"))
        return self._dated(clauses, standing.last_usable or now, with_time=standing.last_usable is not None)

    def alert(self, change: AlertEvent, now: float) -> str:
        return self._dated([self.language.say(change.event, diseases=self.listed(change.labels))], now, with_time=True)

    def listed(self, labels: Iterable[str]) -> str:
        names = [self._adviser.name(self._crop, label) for label in labels]
        return self.language.listed(names) if names else ""

    def _dated(self, clauses: list[str], when: float, *, with_time: bool) -> str:
        date = self.language.date(datetime.fromtimestamp(when), with_time=with_time)
        mark = f" ({self.language.say('simulated')})" if self._simulated else ""
        sentence = f"{date}{mark}: {'; '.join(clauses)}."
        return sentence if len(sentence) <= MAX_SUMMARY else sentence[: MAX_SUMMARY - 1] + "…"
