"""The process that prepares a model. Its arguments are a hub name or folder, and the target."""

import os
import shutil
import sys
import threading
import traceback
from pathlib import Path

from filelock import FileLock, Timeout

from memory.embedding import messages
from memory.embedding.encoder import ModelUnavailable
from memory.embedding.manifest import is_prepared


def main(model: str, target: Path) -> None:
    exit_with_parent()
    try:
        prepare_once(model, target)
    except Exception as error:
        traceback.print_exc()
        failure = explain(model, error)
        messages.send(messages.Failure(str(failure), failure.retryable))
        sys.exit(1)


def exit_with_parent() -> None:
    # On Windows a pending read of standard input itself would block the loading of libraries.
    parent_pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def watch() -> None:
        os.read(parent_pipe, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def prepare_once(model: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{target}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        report(f"Waiting for another process to prepare {model}")
        lock.acquire(poll_interval=0.5)
    try:
        if not is_prepared(target):
            prepare(model, target)
    finally:
        lock.release()


def prepare(model: str, target: Path) -> None:
    # The names are fixed, so a run takes over whatever a killed one left.
    work = Path(f"{target}.partial")
    staging = work / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)

    source = Path(model)
    if not source.is_absolute():
        from memory.embedding.compile.download import download

        source = download(model, work / "download", report)

    report(f"Compiling {model}, which is done only once")
    # Importing torch takes seconds and much memory, so it waits until there is work for it.
    from memory.embedding.compile.compiler import compile_model

    compile_model(source, staging, report)
    shutil.rmtree(target, ignore_errors=True)
    staging.rename(target)
    shutil.rmtree(work, ignore_errors=True)


def explain(model: str, error: Exception) -> ModelUnavailable:
    if isinstance(error, ModelUnavailable):
        return error
    if isinstance(error, OSError) and error.errno:
        return messages.file_error(error)
    if isinstance(error, ImportError):
        return messages.import_error(error)
    if "trust_remote_code" in str(error):
        return ModelUnavailable(
            f"{model} needs code of its own, which Memsea does not run. "
            "Set MEMSEA_MODEL to another model."
        )
    return ModelUnavailable(
        f"{model} does not load as a sentence-transformers model ({messages.summarise(error)}). "
        "Repair its files, or set MEMSEA_MODEL to another model."
    )


def report(text: str) -> None:
    messages.send(messages.Progress(text))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
