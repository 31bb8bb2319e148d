"""How a map was made. It is kept in an archive beside the map, so that the map alone gives nothing else away."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np

from ..errors import InputError
from ..learning.learner import Learner
from ..learning.model import Model
from ..learning.modelfile import MAX_MEGABYTES, model_from_json, model_to_json
from ..learning.registry import learners
from ..raster.areas import Area
from ..raster.band import Band
from ..raster.job import Job
from ..raster.shapes import Points, Shapes
from .sources import Record, Recorder, reopen

SUFFIX = ".origin.zip"
CONTENTS = "origin.json"
# The map's metadata names the archive, so that one left by an earlier map is not taken for its own.
MARK = "origin"
VERSION = 1


class Fitting(NamedTuple):
    """What it takes, beside the evidence, to fit a map's model again."""

    learner: Learner | None  # None where the deposits only tested a saved model
    deposits: Points
    training_area: Area | None = None
    one_per_cell: bool = True


class Origin(NamedTuple):
    """A map is made by a model from evidence, or by a rule from other maps, its parts."""

    model: Model | None = None
    evidence: Mapping[str, Band | None] = {}  # by the model's names; None for what was not surveyed
    fitting: Fitting | None = None
    rule: Mapping[str, Any] = {}  # its kind, its operator and any settings
    parts: Sequence[Part] = ()

    def known_deposits(self) -> Fitting | None:
        """Its own fitting, or else the deposits of the first part that learned from any."""
        inner = (part.origin.known_deposits() for part in self.parts if part.origin)
        return self.fitting or next((Fitting(None, fitting.deposits) for fitting in inner if fitting), None)


class Part(NamedTuple):
    name: str
    bands: Sequence[Band]
    origin: Origin | None


def mark(path: str) -> dict[str, str]:
    """For the metadata of a map whose origin is recorded."""
    return {MARK: Path(path).name + SUFFIX}


def record_origin(job: Job, path: str, origin: Origin) -> None:
    archive = Path(path + SUFFIX).resolve()
    recorder = Recorder(job, archive)
    stored = {"version": VERSION, **_stored(origin, recorder.record)}
    with zipfile.ZipFile(job.files.stage(archive), "w") as zipped:
        # A ZipInfo of our own has no date, so that the same inputs give the same file.
        zipped.writestr(zipfile.ZipInfo(CONTENTS), json.dumps(stored), zipfile.ZIP_DEFLATED, 1)
        for name, file in recorder.copies.items():
            job.check()
            zipped.write(file, name)
    held = "its model and deposits" if origin.fitting else "how it was made"
    job.info(f"The file ending in {SUFFIX} beside the map records {held}, to explain it. The map works without it.")


def _stored(origin: Origin, record: Callable[[Band], Record | None]) -> dict[str, Any]:
    if origin.model is None:
        parts = [
            {"name": name, "bands": [record(band) for band in bands], "origin": inner and _stored(inner, record)}
            for name, bands, inner in origin.parts
        ]
        return {"rule": origin.rule, "parts": parts}
    stored: dict[str, Any] = {
        "model": model_to_json(origin.model),
        "evidence": {name: record(band) for name, band in origin.evidence.items() if band is not None},
    }
    if origin.fitting is not None:
        learner, deposits, area, one_per_cell = origin.fitting
        points = {key: np.asarray(value).tolist() for key, value in deposits._asdict().items()}
        stored["fitting"] = {"learner": _stored_option(learner), "deposits": points, "one_per_cell": one_per_cell}
        if isinstance(area, Shapes):
            stored["fitting"]["polygons"] = {"crs": area.crs, "wkb": [part.hex() for part in area.parts]}
        elif area is not None:
            stored["fitting"]["mask"] = record(area)
    return stored


def _stored_option(value: Any) -> Any:
    if isinstance(value, Learner):
        options = {field.name: _stored_option(getattr(value, field.name)) for field in fields(value)}
        return {"learner": value.id, "options": options}
    if isinstance(value, (list, tuple)):
        return [_stored_option(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _read_option(stored: Any) -> Any:
    if isinstance(stored, dict) and "learner" in stored:
        return learners()[stored["learner"]](**{name: _read_option(value) for name, value in stored["options"].items()})
    return tuple(map(_read_option, stored)) if isinstance(stored, list) else stored


def find_origin(job: Job, band: Band, with_evidence: bool = True) -> Origin | None:
    """None for a map that records none. Raises if what it records is lost."""
    if MARK not in band.metadata or not band.file.path:
        return None
    path = Path(band.file.path).resolve()
    names = path.with_name(Path(band.metadata[MARK]).name), path.with_name(path.name + SUFFIX)  # if both were renamed
    archive = next((file for file in names if job.files.pending(file) or file.is_file()), None)
    if archive is None:
        raise InputError(f"The file {names[0].name}, which says how '{band.name}' was made, is no longer beside it.")
    return read_origin(job, archive, with_evidence)


def read_origin(job: Job, archive: Path, with_evidence: bool = True) -> Origin:
    if not job.files.pending(archive):
        job.files.protect([archive])
    try:
        with zipfile.ZipFile(job.files.pending(archive) or archive) as zipped, zipped.open(CONTENTS) as contents:
            stored = json.loads(contents.read(MAX_MEGABYTES << 20))
        if stored["version"] > VERSION:
            raise InputError(f"{archive} is of a newer format. Update the plugin.")
        return _read(stored, lambda name, record: reopen(job, name, record, archive), with_evidence)
    except OSError as error:
        raise InputError(f"Cannot open {archive}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, TypeError, LookupError) as error:
        raise InputError(f"The file {archive} is damaged ({error}).") from None


def _read(stored: Mapping[str, Any], band: Callable[[str, Record | None], Band], with_evidence: bool) -> Origin:
    if "model" not in stored:
        parts = [
            Part(
                part["name"],
                [band(part["name"], record) for record in part["bands"]],
                part["origin"] and _read(part["origin"], band, True),
            )
            for part in stored["parts"]
        ]
        return Origin(rule=stored["rule"], parts=parts)
    model, recorded = model_from_json(stored["model"]), stored["evidence"] if with_evidence else {}
    evidence = {name: band(name, recorded[name]) if name in recorded else None for name in model.names}
    return Origin(model, evidence, _read_fitting(stored["fitting"], band) if "fitting" in stored else None)


def _read_fitting(stored: Mapping[str, Any], band: Callable[[str, Record | None], Band]) -> Fitting:
    points = dict(stored["deposits"])
    points |= {key: np.array(points[key]) for key in ("xy", "weights", "owners") if points[key] is not None}
    deposits = Points(**points)
    area: Area | None = None
    if "polygons" in stored:
        polygons = stored["polygons"]
        area = Shapes.from_wkb("training area", polygons["crs"], [bytes.fromhex(part) for part in polygons["wkb"]])
    elif "mask" in stored:
        try:
            area = band("training area", stored["mask"])
        except InputError:
            return Fitting(None, deposits)  # the map can still be explained, but not fitted again
    return Fitting(_read_option(stored["learner"]), deposits, area, stored["one_per_cell"])


def part_of(job: Job, name: str, bands: Sequence[Band]) -> Part:
    """A map that another is made from. If its own origin is lost, it stands for itself."""
    try:
        return Part(name, bands, find_origin(job, bands[0]))
    except InputError:
        return Part(name, bands, None)


def carry_origin(job: Job, draft: Band, path: str) -> None:
    """For a map that was made in a temporary folder and is now moving to `path`, away from its evidence."""
    if origin := part_of(job, draft.name, [draft]).origin:
        record_origin(job, path, origin)
