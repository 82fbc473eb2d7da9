"""Decides which card a new file belongs to: it may be a rename, a copy or an old file."""

from collections import defaultdict
from functools import cached_property

from memsea.core.formats.card_file import file_name, id_from_text
from memsea.core.names import derived_id
from memsea.folder.digests import text_digest
from memsea.folder.markdown import ParsedFile
from memsea.folder.project.remote import Remote
from memsea.folder.sync.scan import MANY_FILES, Scan
from memsea.folder.sync.stale_saves import word_pairs


class Matcher:
    def __init__(self, remote: Remote, scan: Scan):
        self.remote = remote
        self.state = remote.state
        self.scan = scan

    def card_id_for(self, parsed: ParsedFile) -> str:
        """The id of a new file's card, which need not exist yet."""
        if parsed.id and not self.has_file(parsed.id) and not self._is_renamed_copy(parsed):
            return parsed.id
        text = text_digest(parsed.digests)
        former_id = self.state.former_texts.get(text, "")
        former = self.state.cards.get(former_id)
        if former and former.is_gone:
            return former_id
        for card_id in self.scan.missing.intersection(self.by_text[text]):
            return card_id
        equals = [
            card_id
            for card_id in self.by_text[text]
            if (remote_card := self.state.cards.get(card_id))
            and (remote_card.is_active or card_id in self.state.files)
            and not parsed.differences(remote_card.digests)
        ]
        if equals:
            return min(equals, key=self.has_file)
        if former and former.state != "active":
            return former_id
        if (card_id := self._renamed.get(parsed.name, "")) in self.scan.missing:
            return card_id
        card_id = id_from_text(parsed.content["text"])
        original = self.state.files.get(parsed.id or card_id)
        if original and (parsed.file.version, parsed.digests) in original.past:
            return parsed.id or card_id  # an old copy, beside the file that has changed since
        while self.has_file(card_id):
            card_id = derived_id(card_id)
        return card_id

    def _is_renamed_copy(self, parsed: ParsedFile) -> bool:
        same_text = self.scan.missing.intersection(self.by_text[text_digest(parsed.digests)])
        return parsed.id not in same_text and any(
            self.state.files[card_id].claimed_id == parsed.id for card_id in same_text
        )

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """File name: card id, for new files that share most of a missing, id-less file's text."""
        removed = self.scan.removed(self.state)
        missing = [card_id for card_id in removed if not self.state.files[card_id].claimed_id]
        if not missing or len(missing) >= MANY_FILES:
            return {}
        cards = filter(None, map(self.remote.card, self.state.cards.keys() & missing))
        texts = {card["id"]: word_pairs(card["text"]) for card in cards}
        new = {d.name: word_pairs(d.content["text"]) for d in self.scan.new if not d.id}
        renamed = {}
        for card_id, old in sorted(texts.items()):
            similarity = {name: len(old & new[name]) / len(old | new[name]) for name in new}
            name = max(similarity, key=similarity.__getitem__, default="")
            if similarity.get(name, 0) >= 0.5:
                renamed[name] = card_id
                del new[name]
        return renamed

    @cached_property
    def by_text(self) -> dict[bytes, list[str]]:
        """Text hash: the cards that have this text, or whose missing file had it."""
        cards = defaultdict(list)
        for card_id, remote_card in self.state.cards.items():
            cards[text_digest(remote_card.digests)].append(card_id)
        for card_id in self.scan.missing:
            cards[text_digest(self.state.files[card_id].file_digests)].append(card_id)
        return cards

    def has_file(self, card_id: str) -> bool:
        tracked, remote_card = self.state.files.get(card_id), self.state.cards.get(card_id)
        is_there = tracked and tracked.name and card_id not in self.scan.missing
        return bool(is_there and not (remote_card and remote_card.is_gone))

    def priority(self, parsed: ParsedFile) -> tuple[bool, bool, bool, int, str]:
        """A sort key: of several files with one id, the likeliest original comes first."""
        remote_card = self.state.cards.get(parsed.id or "")
        has_usual_name = parsed.id and parsed.name == file_name({"id": parsed.id})
        differs = bool(remote_card and parsed.differences(remote_card.digests))
        return not parsed.id, not has_usual_name, differs, len(parsed.name), parsed.name
