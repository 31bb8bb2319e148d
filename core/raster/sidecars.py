"""The files that software keeps beside a data file, and whose they are when two data files share a name."""

from __future__ import annotations

import mmap
from pathlib import Path

# After the whole name, as in map.tif.ovr. These can belong to no other file.
PRIVATE = (".aux.xml", ".aux", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".vat.dbf", ".vat.cpg")
MOSAIC_PARTS = ".parts"  # a folder
JOURNALS = ("-wal", "-shm", "-journal")

# In place of the extension, as in map.prj, by the data file's extension. Data files of one stem compete for these.
HEADED = (".hdr", ".prj", ".stx", ".clr")
RASTER_PARTS = {
    **dict.fromkeys((".tif", ".tiff"), (".tfw", ".tifw")),
    **dict.fromkeys((".asc", ".bt", ".xyz"), (".prj",)),
    **dict.fromkeys((".bil", ".bip", ".bsq", ".flt", ".dat"), HEADED),
    **dict.fromkeys((".grd", ".gxf", ".nc", ".vrt", ".ecw", ".jp2", ".png", ".jpg", ".ntf", ".pix", ".kea"), ()),
    ".ers": ("",),
    ".img": (".ige", ".rde"),
    ".rst": (".rdc", ".ref", ".smp"),
    ".sdat": (".sgrd", ".mgrd", ".prj"),
}
VECTOR_PARTS = {
    ".shp": (".dbf", ".shx", ".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx", ".idm", ".ind"),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".mif": (".mid",),
    ".csv": (".csvt", ".prj"),
    ".dbf": (".cpg",),
    ".gml": (".xsd", ".gfs"),
    **dict.fromkeys((".gpkg", ".geojson", ".fgb", ".kml", ".dxf"), ()),
}
STYLE = ".qml"
PYRAMIDS = (".aux", ".rrd")
# What a writer adds to the data file. Another data file of that stem would read it as its own.
ALWAYS_WRITTEN = (".prj", ".hdr", ".dbf", ".dat", ".map", "")
# Parts that may just as well be somebody's data, when the data file that they would belong to is not there
STAND_ALONE = (".dbf", ".dat", ".map", "")


def _parts(path: Path) -> tuple[str, ...]:
    extension = path.suffix.lower()
    if extension in RASTER_PARTS:
        return (*RASTER_PARTS[extension], *PYRAMIDS)
    return VECTOR_PARTS.get(extension, ())


def is_part_of(file: Path, data: Path) -> bool:
    """By name alone. Case is ignored, since FAULTS.SHP and faults.prj go together on Windows."""
    names = [data.name + ending for ending in (*PRIVATE, *JOURNALS, MOSAIC_PARTS)]
    names += [data.stem + part for part in _parts(data)]
    return file.parent == data.parent and file.name.lower() in (name.lower() for name in names)


def namesakes(path: Path) -> list[Path]:
    """The other files in its folder whose names start with its stem."""
    if not path.parent.is_dir():
        return []
    stem, name = path.stem.lower(), path.name.lower()
    similar = [file for file in path.parent.iterdir() if file.name.lower().startswith(stem)]
    return [file for file in similar if not (file.name.lower() == name and path.exists() and file.samefile(path))]


def contested(destination: Path, others: list[Path]) -> tuple[Path, Path] | None:
    """A file that writing the destination would take from one of the others, and that other."""
    parts = [] if _is_csv(destination) else [part for part in _parts(destination) if part in ALWAYS_WRITTEN]
    written = [destination, *(destination.with_name(destination.stem + part) for part in parts)]
    for other in others:
        if is_part_of(other, destination):
            if other.name[len(destination.stem) :].lower() in STAND_ALONE and not destination.exists():
                return other, other
            continue
        for file in written:
            # Few CSV files have a .prj, so one that is not there, or came with the destination, is not theirs.
            if is_part_of(file, other) and (not _is_csv(other) or (file.exists() and not destination.exists())):
                return file, other
    return None


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def stale(destination: Path) -> list[Path]:
    """What describes the file that was there before: indexes, pyramids, statistics and the like."""
    files = [file for file in namesakes(destination) if file.is_file()]
    neighbours = [file for file in files if not is_part_of(file, destination)]

    def is_a_neighbours(file: Path) -> bool:
        if file.suffix.lower() in PYRAMIDS and _mentions(file, destination.name):  # they name their raster
            return False
        return any(is_part_of(file, neighbour) for neighbour in neighbours)

    return [file for file in files if is_part_of(file, destination) and not is_a_neighbours(file)]


def _mentions(file: Path, name: str) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(name.encode()) >= 0


def may_style(destination: Path, is_raster: bool) -> bool:
    """Whether the .qml of its stem is free. QGIS would apply it to any layer of that stem and kind."""
    style = destination.with_suffix(STYLE)
    if style.exists() and (b"<rasterrenderer" in style.read_bytes()) != is_raster:
        return False
    kind = RASTER_PARTS if is_raster else VECTOR_PARTS
    rivals = [file for file in namesakes(destination) if file.stem == destination.stem and file.suffix.lower() in kind]
    return all(is_part_of(file, destination) for file in rivals)
