"""mem0 as a library, with local Qdrant and no language model, timed inside its own process."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.speed.calls import require
from benchmarks.speed.corpus import SMALL, Corpus
from benchmarks.speed.peers.environments import download, install, isolated
from benchmarks.speed.work import Work
from memsea.core.text.word_lists import ENGLISH_STOP_WORDS

VERSION = "2.2.1"
_STEPS = ["torch==2.13.0"], [f"mem0ai=={VERSION}", "sentence-transformers", "fastembed"]
_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "*.json", "vocab.txt", "model.safetensors"


class Mem0:
    def __init__(self, ask: Callable[..., Any]):
        self._ask = ask

    def write(self, texts: list[str], pause: float = 0) -> list[float]:
        """Milliseconds for each text, in a call of its own."""
        return self._ask("write", [[text] for text in texts], pause)

    def load(self, texts: list[str]) -> float:
        """Milliseconds for all in one call, which is the nearest it has to an import."""
        return self._ask("write", [texts], 0)[0]

    def check_finds(self, text: str) -> None:
        require(text in self._ask("search", text), f"mem0 missed its own card: {text}")


def prepared(work: Work, corpus: Corpus) -> Path:
    def build(folder: Path) -> None:
        with running(work, folder) as mem0:
            mem0.load(corpus.texts(SMALL))

    return work.prepared("mem0-store", (VERSION, corpus.fingerprint), build)


@contextmanager
def running(work: Work, store: Path) -> Iterator[Mem0]:
    python, model = install(work, "mem0", *_STEPS), download(work, *_MODEL)
    log_path = work.folder / "mem0.log"
    with work.scratch() as home, log_path.open("wb") as log:
        (home / "english.txt").write_text("\n".join(ENGLISH_STOP_WORDS), encoding="utf-8")
        # -P keeps this file from being imported in place of the library.
        with subprocess.Popen(
            [python, "-P", Path(__file__).with_name("mem0_process.py"), store, model, home],
            env=isolated(home, MEM0_TELEMETRY="False"),
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
        ) as process:

            def ask(*request: Any) -> Any:
                assert process.stdin and process.stdout
                print(json.dumps(request), file=process.stdin, flush=True)
                require(reply := process.stdout.readline(), f"mem0 stopped: see {log_path}")
                return json.loads(reply)

            yield Mem0(ask)
