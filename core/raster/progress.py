"""One progress bar for tasks within tasks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

BEFORE_COMMIT = 0.98


@dataclass
class _Stage:
    end: float
    steps_left: int


class Progress:
    def __init__(self) -> None:
        self.done = 0.0
        self._stages = [_Stage(BEFORE_COMMIT, 1)]

    def next_step(self) -> float:
        """Where the bar will stand after the step that begins now."""
        stage = self._stages[-1]
        end = self.done + (stage.end - self.done) / max(stage.steps_left, 1)
        stage.steps_left -= 1
        return end

    @contextmanager
    def divided(self, steps: int) -> Iterator[None]:
        """Share the next step out among smaller ones."""
        self._stages.append(_Stage(self.next_step(), steps))
        try:
            yield
        finally:
            self._stages.pop()
