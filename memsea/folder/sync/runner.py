"""One sync of a folder, in both directions. The caller holds the folder's lock."""

import os
import shlex
import time
from pathlib import Path
from typing import Literal

from memsea.client.memory import Memory
from memsea.folder.disk.directory import Directory
from memsea.folder.markdown import ParsedFile, parse_file
from memsea.folder.project.remote import Remote
from memsea.folder.report import Report
from memsea.folder.state import StateFile
from memsea.folder.sync.pull import Puller
from memsea.folder.sync.push import Pusher
from memsea.folder.sync.scan import Scan, is_mass_removal, survey

# Some editors move a file away before they write it anew.
SAVE_SECONDS = 0.2

Missing = Literal["archive", "restore"]


class FolderSync:
    def __init__(self, memory: Memory, project: str, root: Path, file: StateFile, encoding: str):
        self.root = root
        self.file = file
        self.state = file.state
        self.encoding = encoding
        self.report = Report()
        self.directory = Directory(root)
        self.remote = Remote(memory, project, self.state)
        self.output = Puller(self.remote, self.report, self.directory, self._parse_file)

    def run(self, *, missing: Missing | None, is_interactive: bool) -> Report:
        """`missing` is a person's answer: what to do about the cards whose files are gone."""
        report, has_files = self.report, any(each.name for each in self.state.files.values())
        if missing or (is_interactive and not has_files):
            self.directory.create()
        self.remote.refresh(ignore_backoff=is_interactive)
        if self.directory.cards.is_dir():
            self._sync_files(missing)
        else:
            self.output.erase_forgotten(unreadable=())
            self._stop(f"{self.directory.cards} is missing.", self._tracked())
        self.output.clear_up()
        self.file.save()
        self.remote.replica.database.scrub_if_planned()

        if is_interactive:
            report.notes += self._passed_over()
        report.files, report.conflicts = self._tracked(), len(self.directory.kept_copies())
        report.pending = sum(bool(remote_card.queued) for remote_card in self.state.cards.values())
        report.offline = self.remote.outage.message if self.remote.outage else ""
        return report

    def _sync_files(self, missing: Missing | None) -> None:
        self.directory.recover()
        found = self._survey()
        removed = found.removed(self.state)
        if missing == "restore":
            for card_id in removed:
                found.missing.remove(card_id)
                self.state.drop_file(card_id)
        if self.remote.has_missed_restore:  # its version numbers may mean other texts now
            self.report.stopped = "The server was restored. Syncing goes on once it can be reached."
            self.output.erase_forgotten(found.unreadable)
        elif not missing and is_mass_removal(len(removed), tracked := self._tracked()):
            self._stop(f"{len(removed)} of {tracked} files are missing.", len(removed))
            self.output.erase_forgotten(found.unreadable)
        else:
            self._exchange(found)
        still_there = sorted(filter(self.directory.has, found.unreadable))
        self.report.problems += (found.unreadable[name] for name in still_there)

    def _exchange(self, found: Scan) -> None:
        pusher = Pusher(self.remote, self.report, found)
        if pusher.take_in():
            self.remote.check_outbox()
            self.file.save()  # sending can take long
            self.remote.refresh()
        self.output.erase_forgotten(found.unreadable)
        for card_id, parsed in pusher.strays:
            self.output.set_aside(card_id, parsed)
        self.output.write_out(found.unreadable)

    def _survey(self) -> Scan:
        copies = self.state.copies
        found = survey(self.directory, self.state, self._parse_file)
        if found.missing:
            time.sleep(SAVE_SECONDS)
            self.state.copies = copies
            found = survey(self.directory, self.state, self._parse_file)
        return found

    def _passed_over(self) -> list[str]:
        """cards/archive/ is where dsh-memory-mcp puts what it has retired."""
        return [
            f"{name}/ is not synced. Move its Markdown files up into cards/, or `memsea import` it."
            for name in sorted(self.directory.subfolders - {"archive"})
            if not name.startswith(".") and any((self.directory.cards / name).glob("*.md"))
        ]

    def _stop(self, what: str, count: int) -> None:
        path = f'"{self.root}"' if os.name == "nt" else shlex.quote(str(self.root))
        self.report.missing = count
        self.report.stopped = (
            f"{what} Run `memsea folder {path} --missing archive` to archive their cards, "
            "or `--missing restore` to write the files again."
        )

    def _tracked(self) -> int:
        return sum(tracked.name is not None for tracked in self.state.files.values())

    def _parse_file(self, name: str, content: bytes) -> ParsedFile:
        return parse_file(name, content, self.remote.zone, self.encoding)
