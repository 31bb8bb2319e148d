"""Merging a raster's classes, by hand or as the deposits suggest."""

from __future__ import annotations

import re

from ...belief.classlist import Group
from ...belief.grouping import merge, propose_groups
from ...errors import InputError
from ...raster.job import Job, working
from ...raster.lineage import edge_unit, inherited
from ...raster.writing import Written
from ...wording import listed
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Deposits, as_deposits
from .classmap import ClassMap, class_output, read_classes, recode


def regroup_classes(
    raster: Raster,
    output: FilePath | None = None,
    *,
    groups: str = "",
    deposits: Deposits | None = None,
    apply: bool = True,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Merge classes, so that each holds enough deposits for its belief or weight to mean something.

    groups: names or codes, such as 'v01, v02; 1 to 8; cover = 9, 10'. Other classes stay as they are.
    deposits: without `groups`, neighbouring ranges are merged until barren and fertile ones no longer alternate
        (Carranza et al., 2008). Give only training deposits.
    apply: False copies the classes unchanged, to compare maps with and without the treatment.
    """
    if apply and not groups.strip() and deposits is None:
        raise InputError("List the groups to merge, or give deposits from which to propose them.")
    with working(job, steps=2) as job:
        band = as_band(job, raster)
        if apply and deposits is not None and not groups.strip():
            source = read_classes(job, band, as_deposits(job, deposits))
            chosen, proposed = _proposed(job, source), True
        else:
            source = read_classes(job, band)
            chosen, proposed = _typed(source, groups if apply else ""), False
        merged = merge(source.classes, chosen, source.ranges, ordered=proposed or source.ranges is not None)
        labels = source.classes.labels()
        for members, _ in chosen:
            parts = listed([labels[member] for member in members], 25)
            job.info(f"'{merged.names[merged.codes[members[0]]]}' is made of {parts}.")
        name = name or (f"{band.name.removesuffix(' (classes)')} (regrouped)" if apply else band.name)
        path = destination(output, "regrouped")
        result = class_output(path, name, merged.names, inherited([band], proposed) | edge_unit(band), merged.ranges)
        return recode(job, source.survey.stack, source.classes, merged.codes, result)


def _typed(source: ClassMap, text: str) -> list[Group]:
    groups = source.finder().groups(text)
    if groups and all(len(members) == 1 and not title for members, title in groups):
        raise InputError(
            "No group has more than one class, so nothing would be merged. Put commas between the classes of a group, "
            "and semicolons between groups."
        )
    return groups


def _proposed(job: Job, source: ClassMap) -> list[Group]:
    words = [label for label in source.classes.labels() if not re.match(r"[\W_]*\d", label)]
    if source.ranges is None and words:
        raise InputError(
            f"The classes of '{source.band.name}', such as '{words[0]}', are not ranges, so they have no neighbours "
            "to merge with. List the groups yourself."
        )
    if source.ranges is None:
        job.info(f"The classes of '{source.band.name}' are taken to be ranges, in the order of their codes.")
    groups = propose_groups(source.present, source.deposit_counts())
    if not groups:
        job.info(f"Barren and fertile ranges of '{source.band.name}' don't alternate, so none were merged.")
    return groups
