"""What a column's heading says: its element, its unit, or that it holds a coordinate."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Those that laboratories report. The rest would only be mistaken for words, as At, No and Am are.
SYMBOLS = re.findall(
    r"\w+",
    "H Li Be B C N F Na Mg Al Si P S Cl K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Rb Sr Y Zr Nb Mo Ru Rh Pd Ag "
    "Cd In Sn Sb Te I Cs Ba La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Th U",
)
COMPOUNDS = re.findall(
    r"\w+",
    "SiO2 TiO2 Al2O3 Fe2O3 FeO MnO MgO CaO Na2O K2O P2O5 Cr2O3 BaO SrO Li2O U3O8 WO3 V2O5 Ta2O5 Nb2O5 SnO2 ZrO2 SO3 "
    "CO2 LOI TREO",
)
PPM_IN_UNIT = {"%": 1e4, "ppm": 1.0, "g/t": 1.0, "ppb": 1e-3, "oz/t": 1e6 / 29_166.667}  # troy ounces a short ton

# Fields beside an element's, so that what they say survives in any format
LIMIT_SUFFIX, UNIT_SUFFIX = "_lim", "_unit"

_FORMULAS = {formula.lower(): formula for formula in (*SYMBOLS, *COMPOUNDS)}
_NAMES = dict(
    re.findall(
        r"(\w+)=(\w+)",
        "gold=Au silver=Ag copper=Cu lead=Pb zinc=Zn nickel=Ni cobalt=Co iron=Fe arsenic=As antimony=Sb bismuth=Bi "
        "cadmium=Cd chromium=Cr lithium=Li manganese=Mn mercury=Hg molybdenum=Mo palladium=Pd platinum=Pt sulphur=S "
        "sulfur=S tin=Sn tungsten=W uranium=U vanadium=V yttrium=Y fet=Fe",
    )
)
_UNIT_SPELLINGS = {
    "%": r"(?:wt\.? ?)?%|pct|per ?cent|perc",
    "ppm": r"ppm|mg[/_ ]?kg|[µμu]g[/_]g",
    "g/t": r"g[/_]?t(?:onne)?|gpt",
    "ppb": r"ppb|[µμu]g[/_ ]?kg|ng[/_]g",
    "oz/t": r"oz[/_]?t(?:on)?|opt",
    "mg/l": r"mg[/_]l",
    "µg/l": r"[µμu]g[/_]l",
}
_UNITS = {unit: re.compile(rf"(?<![a-z\ufffd/])(?:{words})(?![a-z])") for unit, words in _UNIT_SPELLINGS.items()}
_OTHER_UNITS = ("m", "ft", "kg", "g", "deg", "°", "metres", "meters", "feet", "degrees")
_JOINED_UNIT = re.compile(r"(?<=[a-z\d])(?=(?:ppm|ppb|pct|gpt)(?![a-z])|%)", re.IGNORECASE)  # as in CUPPM
_COMPANION = re.compile(
    r"_(lim|unit|tier|prob|score|clr|coord)$|(?<=^.{6})_uni$|(?<=^.{7})_(li|un)$|(?<=^.{8})_[lu]$"
)  # a shapefile may have cut the name short
_NO_RESULT = re.compile(r"±|\+/-|(?<![a-z])(error|err|sd|\d?sigma|lod|dl|limit|method|flag|ratio)$", re.IGNORECASE)

_FRAME = r"(?:utm|mga|amg|gda|wgs|nad|itm|bng|grid|local|collar|point|pos|loc|coord|mid|orig|dec|dd|gps|\d)*"
# N or S may follow only a zone's number, or Zn would be an elevation.
_AFTER = rf"(?:coordinate|coor?d?|degrees|deg|metres|meters|feet|ft|m|zone|z(?=\d))?{_FRAME}(?:m|ft|(?<=\d)[ns])?"
_AXES = {
    "x": r"x|east(?:ings?)?|e|este|leste|rechtswert",
    "y": r"y|north(?:ings?)?|n|norte|hochwert",
    "z": r"z|rl|elev(?:ation)?|alt(?:itude)?|cota",
    "longitude": r"long?|lng|longitude?",
    "latitude": r"lat|latitude?",
}


def unit_of(heading: str) -> str:
    """ppm, ppb, %, g/t and the like, whatever their spelling; or an empty string."""
    text = _JOINED_UNIT.sub(" ", heading).lower()
    return next((unit for unit, spelling in _UNITS.items() if spelling.search(text)), "")


def is_unit(cell: str) -> bool:
    """Whether a header's cell holds a unit and nothing else."""
    text = cell.strip("()[] ").lower()
    return text in _OTHER_UNITS or any(spelling.fullmatch(text) for spelling in _UNITS.values())


def is_companion(heading: str) -> bool:
    """Whether a field only says more about another, as Cu_unit does."""
    return _COMPANION.search(heading) is not None


def element_of(heading: str) -> str:
    """The symbol or formula in a heading such as 'CU_PPM', 'Gold (g/t)' or 'ME-ICP41 As'; or an empty string."""
    words = re.findall(r"[^\W_]+", _JOINED_UNIT.sub(" ", heading))
    if not words or is_companion(heading) or _NO_RESULT.search(heading):
        return ""
    has_unit = bool(unit_of(heading))
    # A method's code can start with another element, as in 'Au-ICP21 Pt', so later words come first.
    for word in reversed(words[1:]):
        if word in _FORMULAS.values() and (has_unit or len(word) > 1):
            return word
    first = words[0].lower()
    if len(first) == 1 and words[0].islower() and not has_unit:
        return ""
    for word in map(str.lower, words if has_unit else words[:1]):
        if word in _NAMES or (word in _FORMULAS and (word == first or word not in ("in", "as"))):
            return _NAMES.get(word) or _FORMULAS[word]
    return ""


def squeezed(heading: str) -> str:
    """In lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading.lower())


def usual_field(headings: Sequence[str], *patterns: str) -> str:
    """The first heading that matches the first pattern that any does, once squeezed; or an empty string."""
    return next(
        (heading for pattern in patterns for heading in headings if re.fullmatch(pattern, squeezed(heading))), ""
    )


def axis_columns(headings: Sequence[str], axis: str) -> list[int]:
    """The columns that may hold 'x', 'y', 'z', 'longitude' or 'latitude'."""
    pattern = re.compile(f"{_FRAME}(?:{_AXES[axis]}){_AFTER}")
    return [index for index, heading in enumerate(headings) if pattern.fullmatch(squeezed(heading))]


def coordinate_columns(headings: Sequence[str], degrees: bool = False) -> tuple[int, int] | None:
    """The columns of x and y, or of longitude and latitude.

    They stand side by side, which tells the northing from yttrium and nitrogen.
    """
    axes = ("longitude", "latitude") if degrees else ("x", "y")
    pairs = [(x, y) for x in axis_columns(headings, axes[0]) for y in axis_columns(headings, axes[1])]
    return min(pairs, key=lambda pair: (abs(pair[1] - pair[0]), pair[1] < pair[0]), default=None)


def coordinate_fields(headings: Sequence[str], degrees: bool = False) -> list[str]:
    """The headings of `coordinate_columns`, or none."""
    return [headings[index] for index in coordinate_columns(headings, degrees) or ()]


def distinct_names(names: Sequence[str], northing: int | None = None) -> list[str]:
    """Cu, Cu_2 and so on, differing in more than case as files demand. A northing gives way to yttrium."""
    names = list(names)
    if northing is not None and [name.lower() for name in names].count(names[northing].lower()) > 1:
        names[northing] += "_coord"
    given, taken = {name.lower() for name in names}, set()
    for index, name in enumerate(names):
        count = 1
        while names[index].lower() in taken or (count > 1 and names[index].lower() in given):
            count += 1
            names[index] = f"{name}_{count}"
        taken.add(names[index].lower())
    return names
