"""What the thresholds of samples and of rasters share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...extremes.finding import COLUMNS, Finding, Refusal
from ...raster.features import Columns, Features
from ...raster.job import Job
from ..result import Result


@dataclass(frozen=True)
class Thresholds(Result):
    REPORT = "anomalies"

    job: Job
    outcomes: Sequence[Finding | Refusal]  # for each element, and each of its groups
    noun: str  # what was counted: sample or cell
    own_columns: Columns

    @property
    def threshold(self) -> float | None:
        """Of the first element and group."""
        return self.outcomes[0].threshold if isinstance(self.outcomes[0], Finding) else None

    def table(self) -> Features:
        """A row for each outcome: its threshold, interval, fitted tail and tests, beside the customary thresholds."""
        grouped = {"group": str} if any(outcome.subject.group is not None for outcome in self.outcomes) else {}
        columns = {"field": str, **grouped, **COLUMNS, **self.own_columns, "note": str}
        return Features.of_rows("Thresholds", columns, (outcome.row() for outcome in self.outcomes))

    def log(self) -> None:
        for outcome in self.outcomes:
            if isinstance(outcome, Refusal):
                self.job.warn(str(outcome))
                continue
            # Straight to the log, as the report has its own place for these.
            self.job.feedback.info(outcome.headline(self.noun))
            for caution in outcome.cautions:
                self.job.feedback.warn(f"{outcome.subject}: {caution}")
