"""Where a map's evidence lies, recorded so that it is found again after the folder has moved.

A record is plain JSON. Only files on a disk are recorded, since any other address may hold a password.
"""

from __future__ import annotations

import math
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..raster.band import Band
from ..raster.job import Job
from .rasters import as_band

# Processing's folder for temporary results, and ours. Both go when the program ends.
TEMPORARY_FOLDER = re.compile(r"processing_[A-Za-z0-9]{6,32}|prospectivity-\w{8}")
BEHIND_ARCHIVE = re.compile(r"(/vsi(?:zip|tar)/)(.+?\.(?:zip|tar|tgz|tar\.gz))(/.*)", re.IGNORECASE)

LOCAL_PREFIX = re.compile(r'|/vsi(zip|tar|gzip)/|\w+:"?')

Record = dict[str, Any]


def is_temporary(file: Path) -> bool:
    return any(TEMPORARY_FOLDER.fullmatch(folder) for folder in file.parent.parts)


class Recorder:
    """Makes the records for one archive. Evidence that would not outlast the map is to be copied into it."""

    def __init__(self, job: Job, archive: Path) -> None:
        self.job, self.archive = job, archive
        self.copies: dict[str, Path] = {}  # by their names in the archive
        self._folders: dict[Path, int] = {}

    def record(self, band: Band) -> Record | None:
        """None if it is no file. What the user set on the layer in QGIS goes with it."""
        parts = _round_the_file(self.job, band)
        if parts is None:
            return None
        before, file, after = parts
        settings = {"band": band.index, "crs": band.crs, "nodata": band.nodata, "excluded": band.excluded}
        if before or after or not is_temporary(file) or is_temporary(self.archive):
            relative = file
            with suppress(ValueError):  # on another drive
                relative = Path(os.path.relpath(file, self.archive.parent))
            return {"file": relative.as_posix(), "absolute": str(file), "before": before, "after": after, **settings}
        folder = self._folders.setdefault(file, len(self._folders) + 1)
        stored = self.job.files.pending(file) or file
        for member in stored.parent.iterdir():
            if member.stem == file.stem or member.name == f"{file.name}.aux.xml":
                self.copies[f"{folder}/{member.name}"] = member
        return {"copy": f"{folder}/{file.name}", **settings}


def _round_the_file(job: Job, band: Band) -> tuple[str, Path, str] | None:
    """The file in a source such as NETCDF:"survey.nc":gravity, with the text before and after it."""
    source = band.file.path
    if source and (os.path.isfile(source) or job.files.pending(source)):  # noqa: PTH113 (any URI is safe)
        return "", Path(source).resolve(), ""
    in_archive = BEHIND_ARCHIVE.fullmatch(source)
    for file in [in_archive[2]] if in_archive else band.file.members():
        before, matched, after = source.partition(file)
        if matched and LOCAL_PREFIX.fullmatch(before) and os.path.isfile(file):  # noqa: PTH113
            return before, job.files.final(Path(file).resolve()), after
    return None


def reopen(job: Job, name: str, record: Record | None, archive: Path) -> Band:
    """First where it lay in relation to the archive, and then where it lay on the disk."""
    if record is None:
        raise InputError(f"The map does not record where '{name}' lies, since it was no file on a disk.")
    if "copy" in record:
        source = f"/vsizip/{(job.files.pending(archive) or archive).as_posix()}/{record['copy']}"
    else:
        places = [(archive.parent / record["file"]).resolve(), Path(record["absolute"])]
        file = next((place for place in places if place.is_file() or job.files.pending(place)), None)
        if file is None or not LOCAL_PREFIX.fullmatch(record["before"]):
            raise InputError(f"The map was made from '{name}', which is no longer at {places[0]}.")
        source = f"{record['before']}{file}{record['after']}"
    band = as_band(job, source, record["band"])
    nodata = None if record["nodata"] is None or math.isnan(record["nodata"]) else record["nodata"]
    return replace(band, name=name, crs=record["crs"], nodata=nodata, excluded=tuple(map(tuple, record["excluded"])))
