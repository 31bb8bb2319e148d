"""The errors that users are meant to read."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any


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
        library = module.partition(".")[0]
        raise MissingLibrary(
            f"The Python library {library} is needed for {purpose}. Install it into QGIS's Python with "
            f"'python3 -m pip install {library}' (Debian or Ubuntu: 'sudo apt install python3-{library}')."
        ) from error
