"""Checks who can read Memsea's home, whether it has room, and what waits in its queues."""

import os
import shlex
import stat
import sys
import time
from collections.abc import Iterator

from memsea import disk
from memsea.client import status
from memsea.client.configuration import saved_path
from memsea.core.errors import MemseaError
from memsea.home import home
from memsea.hooks.respond import OLD_QUEUE_SECONDS
from memsea.setup.doctor.check import Check, ago
from memsea.setup.service.settings import settings_path


def checks() -> Iterator[Check]:
    yield _permissions()
    if disk.is_full(next(filter(os.path.isdir, [home(), *home().parents]), home())):
        message = f"The disk that holds {home()} is full, so nothing can be saved or queued there."
        yield Check("error", "disk_full", message, "Free some space on it.")
    try:
        queues = status.queues()
    except MemseaError as error:
        fix = "Keep a copy of that file, since it may hold unsent writes, and move it away."
        yield Check("error", "queue_unreadable", error.message, fix)
        return
    findings = [finding for queue in queues for finding in _queue(queue)]
    yield from findings or [Check("ok", "queue", "No writes are waiting.")]


def _permissions() -> Check:
    if not home().exists():
        return Check("ok", "permissions", f"{home()} does not exist yet.")
    if not (home().is_dir() and os.access(home(), os.R_OK | os.W_OK)):
        message = f"{home()} is not a folder that you can write to, so nothing can be saved."
        return Check("error", "home_not_writable", message, "Correct it, or set MEMSEA_HOME.")
    if sys.platform == "win32":
        return Check("ok", "permissions", f"{home()} is writable. Its access list is not checked.")
    private = [saved_path(), settings_path(), home() / "secret-key", *home().glob("**/*.sqlite3")]
    exposed = [
        str(path.relative_to(home()))
        for path in private
        if path.exists() and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    ]
    if not exposed:
        return Check("ok", "permissions", f"Only you can read the tokens and cards in {home()}.")
    is_shielded = not home().stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH)
    message = f"In {home()}, these are not private to you: {', '.join(exposed)}."
    fix = f"Run `chmod -R go= {shlex.quote(str(home()))}`."
    return Check("warning" if is_shielded else "error", "files_not_private", message, fix)


def _queue(queue: status.Queue) -> Iterator[Check]:
    if queue.is_local:
        if queue.pending and saved_path().exists():
            message = "Cards that were saved before there was a server are out of recall."
            yield Check("warning", "local_cards", message, "Run `memsea login` to upload them.")
        return
    if not queue.in_use:
        if queue.unsent:
            message = f"Unsent writes of {queue.owner}, in {queue.path}: {queue.unsent}."
            fix = "Run `memsea login` for that server and agent, and then `memsea sync`."
            yield Check("warning", "queue_stranded", message, fix)
        return
    if queue.blocked:
        message = f"Writes of {queue.owner} that the server refused: {queue.blocked}."
        fix = "`memsea status` gives the cause. Correct it and sync, or use `memsea pending`."
        yield Check("error", "queue_blocked", message, fix)
    if queue.conflicts:
        message = f"Writes of {queue.owner} that conflict with the server: {queue.conflicts}."
        fix = "Rebase or discard each with `memsea pending`."
        yield Check("warning", "queue_conflicts", message, fix)
    if queue.pending and queue.oldest:
        message = f"Writes of {queue.owner} that wait to be sent: {queue.pending}."
        message += f" The oldest was made {ago(queue.oldest)}."
        is_old = time.time() - queue.oldest > OLD_QUEUE_SECONDS
        fix = "Run `memsea sync` once the server answers."
        yield Check("error" if is_old else "warning", "queue_pending", message, fix)
