"""A folder where what is slow to make is made once. Nothing that is timed is kept there."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from filelock import FileLock

REPOSITORY = Path(__file__).parents[2]


class Skipped(Exception):
    """This machine lacks something that a measurement needs."""


class Work:
    def __init__(self, folder: Path):
        self.folder = folder.resolve()
        self.built: list[str] = []
        self.reused: list[str] = []
        (self.folder / "runs").mkdir(parents=True, exist_ok=True)

    def prepared(self, name: str, recipe: object, build: Callable[[Path], None]) -> Path:
        """The folder that `build` filled. Another recipe gets another folder."""
        folder = self.folder / f"{name}-{crc32(repr(recipe).encode()):08x}"
        with FileLock(f"{folder}.lock"):
            if not (folder / "complete").exists():
                print(f"Preparing {name}, once...", file=sys.stderr, flush=True)
                start = time.monotonic()
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                (folder / "complete").write_text(repr(recipe), encoding="utf-8")
                self.built.append(name)
                print(f"Prepared {name} in {time.monotonic() - start:.0f} s.", file=sys.stderr)
            elif name not in self.built + self.reused:
                self.reused.append(name)
        return folder

    @contextmanager
    def scratch(self, original: Path | None = None) -> Iterator[Path]:
        """An empty folder or a copy, beside the rest: the system's may be in memory."""
        with TemporaryDirectory(dir=self.folder / "runs") as name:
            if original:
                shutil.copytree(original, name, dirs_exist_ok=True)
            yield Path(name)
