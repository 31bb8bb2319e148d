"""Merging a raster's classes, by hand or as the deposits suggest."""

from __future__ import annotations

import re
from pathlib import Path

from ...belief.classlist import Group
from ...belief.grouping import merge, propose_groups
from ...errors import InputError
from ...raster.band import Band
from ...raster.job import Job
from ...raster.lineage import inherited
from ...raster.shapes import Points
from ...raster.writing import Written
from ...wording import listed
from .classmap import ClassMap, class_output, read_classes, recode


def regroup_classes(
    job: Job, band: Band, path: str | Path, name: str, groups: str = "", deposits: Points | None = None
) -> Written:
    """`groups` is text such as 'v01, v02; cover = 9, 10'. Without it they are proposed from any deposits.

    With neither, the classes are copied as they are.
    """
    proposed = not groups.strip() and deposits is not None
    source = read_classes(job, band, deposits if proposed else None)
    chosen = _proposed(job, source) if proposed else _typed(source, groups)
    merged = merge(source.classes, chosen, source.ranges, ordered=proposed or source.ranges is not None)
    labels = source.classes.labels()
    for members, _ in chosen:
        job.info(f"'{merged.names[merged.codes[members[0]]]}' is made of {listed([labels[i] for i in members], 25)}.")
    output = class_output(path, name, merged.names, inherited([band], proposed), merged.ranges)
    return recode(job, source.survey.stack, source.classes, merged.codes, output)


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
