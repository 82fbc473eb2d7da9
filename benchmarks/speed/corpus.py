"""The cards that stores hold, and prompts and new cards that none of them has seen."""

import random
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any
from zlib import crc32

from benchmarks import datasets
from benchmarks.loading import card_id

TINY, SMALL, LARGE, MILLION = 100, 6_000, 100_000, 1_000_000

_LEAST_HELD_BACK = 1_000
_SUBJECT_WORDS = 6, 16
_FRAMES = (
    "{}",
    "Why did we do this: {}?",
    "What do we know about {}?",
    "Find earlier work on {}",
    "{}. Has this come up before?",
    "Review this change: {}",
    "Who worked on {}?",
    "Any pitfalls here? {}",
    "Write a test for this: {}",
    "Explain {}",
    "{}. Was that reverted?",
    "I need background on {}",
)


class Corpus:
    """Stores are nested samples of one shuffle, so that they differ only in size."""

    def __init__(self, folder: Path):
        lines = datasets.load(folder, "scale").cards
        if len(lines) < LARGE + _LEAST_HELD_BACK:
            raise ValueError(f"The scale set needs {LARGE + _LEAST_HELD_BACK:,} cards or more.")
        random.Random(0).shuffle(lines)
        self._stored = lines[:LARGE]
        self._held_back = [line["text"] for line in lines[LARGE:]]
        self.fingerprint = crc32("".join(self._held_back).encode())
        self._used: set[str] = set()
        self._unseen = _prompts(self._held_back)
        self._written = count()

    def cards(self, start: int, stop: int) -> Iterator[dict[str, Any]]:
        """As `bulk/` takes them."""
        for position, line in enumerate(self._stored[start:stop], start):
            yield {
                "id": card_id(position),
                "text": line["text"],
                "occurred_at": line["at"],
                "tags": [line["project"]],
                "kind": "bugfix" if "fix" in line["text"].lower() else "fact",
            }

    def texts(self, size: int) -> list[str]:
        return [line["text"] for line in self._stored[:size]]

    def queries(self, number: int) -> list[str]:
        """About texts that no store holds."""
        return self._take(self._unseen, number)

    def answerable(self, number: int, size: int) -> list[str]:
        """About the first `size` cards, so that there is something to inject."""
        return self._take(_prompts(self.texts(size), seed=len(self._used)), number)

    def new_texts(self, number: int) -> list[str]:
        serials = islice(self._written, number)
        return [f"{self._held_back[each % len(self._held_back)]} ({each})" for each in serials]

    def _take(self, prompts: Iterator[str], number: int) -> list[str]:
        """No prompt is given out twice."""
        taken = []
        for prompt in prompts:
            if prompt not in self._used:
                self._used.add(prompt)
                taken.append(prompt)
                if len(taken) == number:
                    return taken
        raise ValueError(f"Fewer than {number} unused prompts are left.")


def _prompts(texts: Sequence[str], seed: int = 0) -> Iterator[str]:
    """Each text once in some frame, then each again in another."""
    chance = random.Random(seed)
    subjects = [words for words in map(str.split, texts) if len(words) >= _SUBJECT_WORDS[0]]
    chance.shuffle(subjects)
    for lap in range(len(_FRAMES)):
        for position, words in enumerate(subjects):
            subject = " ".join(words[: chance.randint(*_SUBJECT_WORDS)]).rstrip(".")
            yield _FRAMES[(lap + position) % len(_FRAMES)].format(subject)
