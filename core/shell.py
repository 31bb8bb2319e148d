"""Commands for the user to paste, in the form that their computer takes."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

APT_NAMES = {"scikit-learn": "sklearn"}
PIP_NAMES = {"sklearn": "scikit-learn"}


def command_line(program: str, arguments: Sequence[str], platform: str = sys.platform) -> str:
    """For cmd.exe on Windows, and for a POSIX shell elsewhere. `program` is taken as it is."""
    if platform == "win32":
        return " ^\n  ".join([program, *map(_for_cmd, arguments)])
    return " \\\n  ".join([program, *map(shlex.quote, arguments)])


def fits_cmd(argument: str) -> bool:
    """cmd.exe can't pass a line break, and a batch file expands %NAME% even between quotes."""
    return not re.search(r"[\r\n]|%[^%]*%", argument)


def _for_cmd(argument: str) -> str:
    """A doubled quote stands for one, and leaves cmd.exe inside the quotes, where | and & are plain text."""
    backslashes_doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", argument)
    return '"' + backslashes_doubled.replace('"', '""') + '"'


def install_hint(library: str, platform: str = sys.platform) -> str:
    """QGIS has a Python of its own, which a plain `pip` does not reach."""
    package = PIP_NAMES.get(library, library)
    if platform == "win32":
        return f"Open the OSGeo4W Shell from the Start menu, run 'python -m pip install {package}', and restart QGIS."
    if platform == "darwin":
        return f"In Terminal, run: {shlex.quote(_own_python())} -m pip install {package}. Then restart QGIS."
    return (
        f"Install it into QGIS's Python with 'python3 -m pip install {package}' "
        f"(Debian or Ubuntu: 'sudo apt install python3-{APT_NAMES.get(library, library)}')."
    )


def _own_python() -> str:
    """Inside QGIS on macOS, `sys.executable` is QGIS itself."""
    folder = Path(sys.executable).parent
    candidates = [folder / "bin" / "python3", folder / "python", folder / "python3"]  # QGIS 3, QGIS 4, any other
    return str(next((path for path in candidates if path.exists()), candidates[0]))
