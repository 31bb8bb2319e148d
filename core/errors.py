"""The errors that users are meant to read."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any

from .shell import install_hint


class InputError(Exception):
    """Something the user can mend. The message names the layer, the offending value and the remedy."""


class MissingLibrary(InputError):
    """An optional library is not installed."""


class Cancelled(Exception):
    """The user stopped the run."""


def check_choice(choice: str, options: Sequence[str]) -> None:
    if choice not in options:
        raise InputError(f"'{choice}' is not one of {', '.join(options)}.")


def require(module: str, purpose: str) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing_library(module.partition(".")[0], purpose) from error


def missing_library(library: str, purpose: str) -> MissingLibrary:
    return MissingLibrary(f"The Python library {library} is needed for {purpose}. {install_hint(library)}")
