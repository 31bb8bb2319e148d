"""Model files: JSON with a format version, the method's name and its fitted numbers."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from .model import Model
from .registry import learners

FORMAT = "prospectivity-model"
FORMAT_VERSION = 1
MAX_MEGABYTES = 100


def model_to_json(model: Model) -> dict[str, Any]:
    return {"method": model.method, **model.to_json()}


def model_from_json(stored: Mapping[str, Any]) -> Model:
    if stored["method"] not in learners():
        raise InputError(
            f"it names the method '{stored['method']}', which this version does not have. Update the plugin."
        )
    return learners()[stored["method"]].model_type.from_json(stored)


def save_model(model: Model, path: str | Path) -> None:
    stored = {"format": FORMAT, "format_version": FORMAT_VERSION, **model_to_json(model)}
    Path(path).write_text(json.dumps(stored, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def load_model(path: str | Path) -> Model:
    """Refuses a file that is damaged, of a newer format or no model at all."""
    try:
        model = model_from_json(_read(Path(path)))
        _check(model)
    except OSError as error:
        raise InputError(f"Cannot open the model file {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"Cannot use the model file {path}: {error}") from None
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"The model file {path} is damaged, or is no model ({cause}). Save the model again.") from None
    return model


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_MEGABYTES << 20:
        raise ValueError(f"it is over {MAX_MEGABYTES} MB")
    stored = json.loads(path.read_bytes())
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError("it is no prospectivity model. Choose the 'Model file' output of a method.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"it has the newer format {stored['format_version']}, and this version reads up to {FORMAT_VERSION}. "
            "Update the plugin."
        )
    return stored


def _check(model: Model) -> None:
    if not model.names or len(set(model.names)) < len(model.names) or model.unit_km2 <= 0:
        raise ValueError("it needs layers with different names, and a unit area above 0")
    try:
        json.dumps(model.to_json(), allow_nan=False)
    except ValueError:
        raise ValueError("it holds null, NaN or infinity in place of a number") from None
