"""The plugin's name, version and folder."""

from __future__ import annotations

from configparser import ConfigParser
from pathlib import Path

TITLE = "Prospectivity Mapping"
PLUGIN_FOLDER = Path(__file__).resolve().parent.parent


def version() -> str:
    metadata = ConfigParser(interpolation=None)
    metadata.read(PLUGIN_FOLDER / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
