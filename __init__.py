"""Prospectivity Mapping: maps of where to explore next."""

from __future__ import annotations


def classFactory(iface: object) -> object:
    """QGIS's entry point. Imported here so that the engine works without QGIS."""
    from .plugin import Plugin

    return Plugin()
