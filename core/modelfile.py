"""Model files: JSON with a format version, the method's name and its fitted numbers."""

from __future__ import annotations

import json
from pathlib import Path

from .model import Model

FORMAT = "prospectivity-model"
FORMAT_VERSION = 1


def save_model(model: Model, path: str | Path) -> None:
    stored = {"format": FORMAT, "format_version": FORMAT_VERSION, "method": model.method, **model.to_json()}
    Path(path).write_text(json.dumps(stored, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")
