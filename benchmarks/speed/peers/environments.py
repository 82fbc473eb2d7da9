"""Installs a peer from PyPI, and keeps its processes away from the user's own files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.work import Work

_LOADS_EXTENSIONS = "import ensurepip, sqlite3; sqlite3.Connection.enable_load_extension"


def install(work: Work, name: str, *steps: list[str]) -> Path:
    """The Python of an environment that has had one `pip install` for each step."""

    def build(folder: Path) -> None:
        subprocess.run([_base_python(), "-m", "venv", folder], check=True)
        for step in steps:
            subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *step], check=True)

    return work.prepared(name, steps, build) / "bin/python"


def download(work: Work, model: str, *patterns: str) -> Path:
    def build(folder: Path) -> None:
        from huggingface_hub import snapshot_download

        snapshot_download(model, local_dir=folder, allow_patterns=list(patterns))

    return work.prepared(model.replace("/", "-"), patterns, build)


def isolated(home: Path, **settings: str) -> dict[str, str]:
    """Nothing is inherited, so no key to a paid model is; telemetry and downloads are off."""
    return {
        "PATH": os.defpath,
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ORT_DISABLE_TELEMETRY": "1",
        "DO_NOT_TRACK": "1",
    } | settings


def _base_python() -> str:
    """mcp-memory-service loads an SQLite extension, which some builds of Python cannot."""
    for python in filter(None, [sys.executable, shutil.which("python3", path=os.defpath)]):
        if not subprocess.run([python, "-c", _LOADS_EXTENSIONS], capture_output=True).returncode:
            return python
    raise RuntimeError("The peers need a Python that can load SQLite extensions, as Debian's can.")
