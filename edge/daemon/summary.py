"""The crop's state and its alerts as sentences in the farmer's language."""

from collections.abc import Iterable
from datetime import datetime

from edge.advice import AdviceOverrides, Adviser, Language
from edge.daemon.alerts import AlertEvent, AlertRules
from edge.daemon.visibility import find_view_problem
from edge.mqtt.crop_state import CropState, DeviceFailure
from edge.mqtt.discovery import MAX_STATE_CHARACTERS


class SummaryWriter:
    """Writes the `summary` topic and the `message` of an alert. Each is dated in the device's own time zone."""

    def __init__(self, language: Language, overrides: AdviceOverrides, crop_name: str, *, simulated: bool) -> None:
        self._language = language
        self._adviser = Adviser(language, overrides)
        self._crop_name = crop_name
        self._simulated = simulated

    @property
    def language_code(self) -> str:
        return self._language.code

    def describe_crop(self, crop: CropState, now: float, rules: AlertRules, failure: DeviceFailure | None) -> str:
        """Describe the crop's state in one sentence, dated by the last usable picture."""
        say = self._language.say
        clauses = []
        if crop.confirmed:
            clauses.append(say("found", diseases=self._list_diseases(crop.confirmed)))
        elif rules.judge(crop, now, failure) == "healthy":
            clauses.append(say("was_healthy" if crop.suspected else "healthy"))
        if crop.suspected:
            clauses.append(say("possible", diseases=self._list_diseases(crop.suspected)))
        if failure:
            clauses.append(say(failure))
        elif problem := find_view_problem(crop.visibility):
            clauses.append(say(f"view_{problem}"))
        elif crop.last_usable is None:
            clauses.append(say("no_picture_yet"))
        elif not rules.is_fresh(crop, crop.last_usable, now):
            clauses.append(say("no_picture_since"))
        elif not clauses:
            clauses.append(say("no_healthy_picture"))
        return self._join_with_date(clauses, crop.last_usable or now, with_time=crop.last_usable is not None)

    def describe_alert(self, alert: AlertEvent, now: float) -> str:
        key = f"{alert.event}_{alert.reason}" if alert.event in ("ended", "check") else alert.event
        clause = self._language.say(key, diseases=self._list_diseases(alert.labels, alert.crop))
        return self._join_with_date([clause], now, with_time=True)

    def _list_diseases(self, labels: Iterable[str], crop_name: str | None = None) -> str:
        names = [self._adviser.name(crop_name or self._crop_name, label) for label in labels]
        return self._language.join_names(names) if names else ""

    def _join_with_date(self, clauses: list[str], when: float, *, with_time: bool) -> str:
        """Make a sentence of the clauses, cut to the length that Home Assistant can show."""
        date = self._language.date(datetime.fromtimestamp(when), with_time=with_time)
        if self._simulated:
            date += f" ({self._language.say('simulated')})"
        sentence = f"{date}: {'; '.join(clauses)}."
        if len(sentence) > MAX_STATE_CHARACTERS:
            return sentence[: MAX_STATE_CHARACTERS - 1] + "…"
        return sentence
