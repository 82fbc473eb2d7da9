"""Queues what is new in transcripts, and counts it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from memsea.capture.transcripts import READ_ERRORS, Position, Transcript
from memsea.client.memory import Memory
from memsea.client.store.transcripts import TranscriptPositions
from memsea.core.errors import Forbidden, Forgotten, InvalidInput, MemseaError
from memsea.importers.entries import Entry, Found, Skipped, Summary


class Report(Summary):
    transcripts: int = 0
    unreadable: int = 0  # of those
    left_out: int = 0  # of those that changed, since memory is off in their workspace
    refused: int = 0  # cards in the outbox that the server turned down


class Archive:
    """Runs at the same time need no lock: they derive the same ids, and each is queued once."""

    def __init__(self, memory: Memory, project: str, report: Report, *, dry_run: bool = False):
        account = memory.account
        # Or a whole history would pile up in the outbox, blocked.
        account.require_access([project])
        if account.access == "ro":
            raise Forbidden("This token is read-only.")
        self._uploader = memory.uploader(project, dry_run=dry_run)
        self.report = report
        self.dry_run = dry_run
        self._positions = TranscriptPositions(account.replica.database, project)
        self._counted: set[str] = set()  # a dry run has no outbox to tell it of copies

    def steps(self, path: Path) -> Iterator[None]:
        """Yields after each batch is committed. The caller may stop there, and lose nothing."""
        self.report.transcripts += 1
        try:
            status = path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
            if (position := self._unread(path, stamp)) is None:
                return
            transcript = Transcript(path, position)
            for batch in transcript.batches():
                self._queue(batch)
                self._save(transcript)
                yield
        except (*READ_ERRORS, InvalidInput) as error:
            self.report.unreadable += 1
            self.report.skip(str(path), _cause(error))
            return
        self.report.left_out += transcript.is_left_out
        if not transcript.position.conversation.client:
            self.report.note(str(path), "It holds no conversation of Claude Code or Codex.")
        self._save(transcript, stamp)

    def _unread(self, path: Path, stamp: str) -> Position | None:
        """Where to go on. None if the file is unchanged."""
        if stored := self._positions.load(path):
            old_stamp, saved = stored
            if old_stamp == stamp:
                return None
            with suppress(msgspec.DecodeError):
                position = msgspec.json.decode(saved, type=Position)
                has_same_size = old_stamp.partition(" ")[0] == stamp.partition(" ")[0]
                return position.rewound() if has_same_size else position
        return Position()

    def _save(self, transcript: Transcript, stamp: str = "") -> None:
        if not self.dry_run:
            self._positions.save(transcript.path, stamp, msgspec.json.encode(transcript.position))

    def _queue(self, batch: list[Entry]) -> None:
        for entry in batch:
            if isinstance(entry, Skipped):
                self.report.skip(*entry)
        if not (found := [entry for entry in batch if isinstance(entry, Found)]):
            return
        outcomes = self._uploader.queue(entry.fields for entry in found)
        for entry, outcome in zip(found, outcomes, strict=True):
            if isinstance(outcome, Forgotten):
                self.report.unchanged += 1
            elif isinstance(outcome, MemseaError):
                self.report.skip(entry.origin, outcome.message)
            elif not outcome.is_new or outcome.id in self._counted:
                self.report.unchanged += 1
            else:
                self.report.count_created(redacted=outcome.is_redacted)
                if self.dry_run:
                    self._counted.add(outcome.id)


def _cause(error: Exception) -> str:
    if isinstance(error, MemseaError):
        return error.message
    return f"It cannot be read: {getattr(error, 'strerror', None) or error}."
