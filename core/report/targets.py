"""The report of ranked targets: one page for the board, a page for each target, and the whole list."""

from __future__ import annotations

from collections.abc import Sequence

from ..raster.crs import crs_name
from ..raster.shapes import Shapes
from ..tasks.targets.reasons import drivers
from ..tasks.targets.targetlist import KNOWN, NEAR_KNOWN, NEW, Target, TargetList
from ..wording import counted, listed, number, percent, quantity, rank_share
from .page import Bars, Block, Caution, Figures, Report, Table
from .targetmaps import MOST_NUMBERED, TargetMaps

PAGES = 50
ON_FIRST_PAGE = 10
MOST_BARS = 12  # with the map, they fill a printed page
RANKED_BY = {"peak": "best score", "mean": "mean score", "area": "area"}


def describe(
    result: TargetList, skill: Sequence[str | Caution] = (), lines: Sequence[Shapes] = (), pages: int = PAGES
) -> Report:
    """`skill` opens the report, in place of what the targets' own test found. `lines`, such as faults, are drawn."""
    maps, targets = TargetMaps(result, lines), result.targets
    report = Report("Exploration targets", [*(skill or _skill(result)), _summary(result)], _headline(result))
    caption = f"The best {min(len(targets), MOST_NUMBERED)} targets are numbered." if targets else "The map."
    report.add("", maps.overview(caption), maps.key(), _table(result, targets[:ON_FIRST_PAGE]) if targets else "")
    for target in targets[:pages]:
        close_up = maps.close_up(target, f"The star marks its best cell, at {_place(result, target)}.")
        blocks = _figures(result, target), _setting(result, target), close_up, maps.key(), *_reasons(result, target)
        report.add_page(f"Target {target.rank}", *blocks)
    if len(targets) > ON_FIRST_PAGE:
        report.add_page("All the targets", _table(result, targets))
    (report.add if len(targets) > ON_FIRST_PAGE else report.add_page)("How to read this", *_glossary(result))
    return report


def _skill(result: TargetList) -> list[str | Caution]:
    skill = result.skill
    if skill is None:
        return [Caution("This map is not tested here, and targets are only as good as their map. Validate it first.")]
    finding = f"half of the hidden deposits lay in the best {percent(skill.search_area, 2)} of the ground"
    if not skill.interval()[0] > 0.5:
        return [Caution(f"The map is not shown to beat chance: with whole camps hidden from it, {finding}.")]
    return [f"When the map was made with whole camps hidden from it, {finding}. By chance it would take 50 %."]


def _summary(result: TargetList) -> str:
    ground = "the ground that is available" if result.scores.is_restricted else "the ground"
    summary = f"The best {percent(result.cut.share, 2)} of {ground} gives {counted(result.found, 'target')}"
    summary += f", of which these are the best {len(result):,}." if result.found > len(result) else "."
    if new := [str(target.rank) for target in result.targets if target.status == NEW]:
        summary += f" With no known deposit within {quantity(result.near_m, 'm')}: {listed(new, 6)}."
    return summary


def _headline(result: TargetList) -> dict[str, str]:
    share = result.area_km2 / result.scores.band.grid.cell_km2 / result.cut.cells
    figures = {"targets": number(len(result)), f"{percent(share, 2)} of the ground": quantity(result.area_km2, "km²")}
    if result.new_count is not None:
        figures["with no known deposit"] = number(result.new_count)
        figures["known deposits inside"] = number(sum(target.deposits or 0 for target in result.targets))
    return figures


def _table(result: TargetList, targets: Sequence[Target]) -> Table:
    headings = {"rank": "Rank", "area": "km²"}
    if result.deposits is not None:
        headings |= {"distance": "Nearest deposit", "nearest": "Its name"}
    if result.refits:
        headings["stability"] = "Stability"
    if any(target.reasons for target in targets):
        headings["driver"] = "Strongest evidence"
    else:
        headings |= {"peak_score": "Best score", "mean_score": "Mean score", "place": "Best cell"}
    rows = [
        {
            **vars(target),
            "area": float(f"{target.area_km2:.3g}"),
            "distance": "inside" if target.deposits else quantity(round(target.nearest_m or 0), "m"),
            "stability": percent(target.stability or 0, 2),
            "driver": ", ".join(reason.layer for reason in drivers(target.reasons)[:2]),
            "place": _coordinates(result, target),
        }
        for target in targets
    ]
    return Table.of(headings, rows)._replace(compact=True)


def _coordinates(result: TargetList, target: Target) -> str:
    decimals = 5 if result.scores.band.grid.units.kind == "geographic" else 0
    return f"{target.peak_x:.{decimals}f}, {target.peak_y:.{decimals}f}"


def _place(result: TargetList, target: Target) -> str:
    return f"{_coordinates(result, target)} ({crs_name(result.scores.band.crs)})"


def _figures(result: TargetList, target: Target) -> Figures:
    figures = {
        "in area": quantity(target.area_km2, "km²"),
        "rank of its peak": f"Best {rank_share(target.best_pct / 100)}",
    }
    if target.deposits is not None:
        figures["known deposits inside"] = number(target.deposits)
    if target.stability is not None:
        figures["tests keep it a target"] = f"{round(target.stability * result.refits)} of {result.refits}"
    return Figures(figures)


def _setting(result: TargetList, target: Target) -> str:
    nearest = f"{target.nearest}, {quantity(round(target.nearest_m or 0), 'm')} from its edge"
    return {
        KNOWN: f"It holds {counted(target.deposits or 0, 'known deposit')}. Nearest its peak is {target.nearest}.",
        NEAR_KNOWN: f"It is next to a known deposit: {nearest}.",
        NEW: f"No known deposit lies in it or near it. The nearest is {nearest}.",
    }.get(target.status or "", "")


def _reasons(result: TargetList, target: Target) -> list[Block]:
    if not target.reasons:
        return []
    weightiest = sorted(target.reasons, key=lambda reason: -abs(reason.contribution))[:MOST_BARS]
    rows = [(reason.label, reason.value, reason.contribution) for reason in target.reasons if reason in weightiest]
    left_out = len(target.reasons) - len(rows)
    note = f" Left out: {counted(left_out, 'layer')} of less weight." if left_out else ""
    around = [f"{reason.layer}: {reason.around}." for reason in drivers(target.reasons)[:2] if reason.around]
    return [
        Bars(["Evidence", "At the peak", "Contribution, over the whole target"], rows),
        result.meaning + note,
        f"What stands out round the peak. {' '.join(around)}" if around else "",
    ]


def _glossary(result: TargetList) -> list[str]:
    notes = [f"A target is the ground round one peak of the map. They are ranked by {RANKED_BY[result.rank_by]}."]
    if result.deposits is not None:
        notes.append(
            "'No known deposit' does not mean undrilled. It speaks only of the deposits given, and knows nothing of "
            "barren holes or past surveys."
        )
    if result.refits:
        notes.append(
            f"The map was made again {result.refits} times, each time without some camps. A target's stability is the "
            "share of those maps on which it still ranks high enough for this list."
        )
    return notes
