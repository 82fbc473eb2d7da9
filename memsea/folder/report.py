"""What one sync of a folder did, and what it could not do."""

from msgspec import Struct

_VERBS = {
    "created": "cards created",
    "updated": "cards updated",
    "archived": "cards archived",
    "restored": "cards restored",
    "written": "files written",
    "removed": "files removed",
}


class Report(Struct, kw_only=True):
    created: int = 0
    updated: int = 0
    archived: int = 0
    restored: int = 0
    written: int = 0
    removed: int = 0
    files: int = 0  # files that belong to a card
    pending: int = 0  # cards with writes in the outbox
    conflicts: int = 0  # files in conflicts/
    missing: int = 0  # missing files that a person must decide about
    stopped: str = ""  # why the sync stopped, and what to do
    offline: str = ""
    problems: list[str] = []  # files that are not in sync, each with its cause
    notes: list[str] = []

    @property
    def changes(self) -> str:
        counts = ((getattr(self, name), verb) for name, verb in _VERBS.items())
        return ", ".join(
            f"{count} {verb.replace('s ', ' ') if count == 1 else verb}"
            for count, verb in counts
            if count
        )

    @property
    def summary(self) -> str:
        if self.stopped:
            return f"Stopped: {self.stopped}"
        facts = [
            f"{self.changes or 'Nothing changed'}.",
            self.problems and f"Files with a problem: {len(self.problems)}.",
            self.conflicts and f"Files to review in conflicts/: {self.conflicts}.",
            self.offline and f"Cards queued locally: {self.pending}. {self.offline}",
        ]
        return " ".join(str(fact) for fact in facts if fact)
