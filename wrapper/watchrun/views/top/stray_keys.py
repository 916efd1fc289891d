"""Keys that follow an answer. They may be the next answer, so they must not act as commands."""

import math

AFTER_AN_ANSWER, AFTER_A_KEY = 5.0, 1.5  # seconds
NOTICE = "Keys that follow an answer are ignored. Press i to answer the next question."


class StrayKeys:
    def __init__(self) -> None:
        self._until = -math.inf
        self.count = 0  # since the last answer

    def answered(self, now: float) -> None:
        self._until, self.count = now + AFTER_AN_ANSWER, 0

    def takes(self, key: str, is_text: bool, now: float) -> bool:
        """Whether to ignore it. Any other key ends this, and so does an `i` that comes first."""
        is_ours = (is_text or key == "enter") and (key != "i" or self.count > 0)
        if not is_ours or now >= self._until:
            self._until = -math.inf
            return False
        self._until, self.count = now + AFTER_A_KEY, self.count + 1
        return True
