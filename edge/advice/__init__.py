"""What a diagnosis means and what to do about it, in the farmer's language."""

from edge.advice.adviser import Advice, Adviser
from edge.advice.language import Language, language_codes, load_language
from edge.advice.overrides import AdviceOverrides, read_advice

__all__ = ["Advice", "AdviceOverrides", "Adviser", "Language", "language_codes", "load_language", "read_advice"]
