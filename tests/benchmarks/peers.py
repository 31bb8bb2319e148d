"""Other programs, each in a Python of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

FOLDER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "prospectivity"


def in_own_python(name, version, installs, arguments):
    """The function that runs a script and gives the seconds and megabytes that it prints.

    `installs` are the arguments of each `pip install` that sets the environment up, the first time.
    """
    environment = FOLDER / name
    python = environment / "bin" / "python"
    clean = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "GDAL", "PROJ"))}
    if not (environment / ".complete").exists():
        shutil.rmtree(environment, ignore_errors=True)
        create = [f"python{version}", "-m", "venv", environment]
        if conda := shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda"):
            channel = ["--override-channels", "-c", "conda-forge"]
            create = [conda, "create", "-yq", "-p", environment, *channel, f"python={version}", "pip"]
        for command in (create, *([python, "-m", "pip", "install", "-q", *packages] for packages in installs)):
            subprocess.run(command, env=clean, check=True)
        (environment / ".complete").touch()
    return lambda: tuple(json.loads(subprocess.check_output([python, *arguments], env=clean)))
