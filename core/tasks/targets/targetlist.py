"""Ranked targets, and their tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...raster.features import Features
from ...raster.job import Job
from ...validation.skill import Skill
from ..result import Result
from .bestground import Cut
from .known import KnownDeposits
from .reasons import Reason, drivers_text
from .scores import Scores

KNOWN, NEAR_KNOWN, NEW = "known", "near known", "no known deposit"

COLUMNS: dict[str, type] = {
    "rank": int,
    **dict.fromkeys(("area_km2", "peak_score", "mean_score", "peak_x", "peak_y"), float),
    "deposits": int,
    "nearest_m": float,
    "status": str,
    "drivers": str,
    "nearest": str,
    "stability": float,
    "best_pct": float,
}
REASON_COLUMNS: dict[str, type] = {"rank": int, "layer": str, "contribution": float, "at_peak": str, "around": str}


@dataclass(frozen=True)
class Target:
    rank: int
    area_km2: float
    peak_score: float
    mean_score: float
    peak_x: float  # of several cells with the peak score, the one nearest their middle
    peak_y: float
    best_pct: float  # of the ground, that scores as well as its peak
    geometry: bytes  # WKB
    reasons: Sequence[Reason] = ()  # each layer's mean contribution, and its value at the peak
    stability: float | None = None  # the share of the refits without some camps in which it stays a target
    deposits: int | None = None  # inside it. This and the rest are None if no deposits are known.
    nearest: str | None = None
    nearest_m: float | None = None  # from the outline; 0 with a deposit inside
    status: str | None = None


@dataclass
class TargetList(Result):
    REPORT = "targets"

    job: Job
    targets: list[Target]  # the best first
    scores: Scores
    cut: Cut
    rank_by: str
    found: int  # how many there would be, were the list not cut short
    deposits: KnownDeposits | None
    near_m: float
    meaning: str  # of the contributions
    refits: int = 0  # behind `stability`
    skill: Skill | None = None  # of those refits on the camps that they lacked, if they were made here

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: Any) -> Any:
        return self.targets[index]

    @property
    def features(self) -> Features:
        rows = ({**vars(target), "drivers": drivers_text(target.reasons)} for target in self.targets)
        return Features.of_rows("Targets", COLUMNS, rows, "MultiPolygon", self.scores.band.crs)

    def table(self) -> Features:
        """What each layer adds to each target."""
        rows = (
            {"rank": target.rank, "at_peak": reason.value, **reason._asdict()}
            for target in self.targets
            for reason in target.reasons
        )
        return Features.of_rows("Evidence at the targets", REASON_COLUMNS, rows)

    @property
    def area_km2(self) -> float:
        return sum(target.area_km2 for target in self.targets)

    @property
    def new_count(self) -> int | None:
        """Targets with no known deposit inside or near. None if no deposits are known."""
        return None if self.deposits is None else sum(target.status == NEW for target in self.targets)
