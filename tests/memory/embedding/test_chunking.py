from itertools import pairwise

import pytest

from memory.embedding.manifest import Manifest
from memory.embedding.runtime.chunking import Chunker

from .tiny_models import END, PAD, START, WINDOW, train_tokenizer


@pytest.fixture(scope="module")
def chunker(tiny_prepared):
    return Chunker(tiny_prepared, Manifest.read(tiny_prepared).input_format)


def test_short_text_is_tokenised_with_its_prompt(chunker):
    tokenizer = train_tokenizer()
    assert chunker.truncate_query("the port").ids == tokenizer.encode("query: the port").ids
    [chunk] = chunker.split_card("the port")
    assert chunk.ids == tokenizer.encode("passage: the port").ids


def test_chunks_fit_the_window_and_lose_nothing_at_any_length(chunker):
    prompt = train_tokenizer().encode("passage:").ids[:-1]
    for count in range(1, 120):
        words = [f"<{number}>" for number in range(count)]
        chunks = chunker.split_card(" ".join(words))
        assert all(len(chunk.ids) <= WINDOW for chunk in chunks)
        assert all(chunk.ids[: len(prompt)] == prompt and chunk.ids[-1] == END for chunk in chunks)
        assert all(any(word in chunk.text for chunk in chunks) for word in words)


def test_neighbouring_chunks_overlap(chunker):
    text = "".join(chr(0x4E00 + number) for number in range(300))
    chunks = chunker.split_card(text)
    assert len(chunks) > 2
    assert all(after.text[0] in before.text for before, after in pairwise(chunks))


def test_a_long_query_keeps_both_ends(chunker):
    chunk = chunker.truncate_query("first " + "filler " * 50_000 + "last")
    assert len(chunk.ids) <= WINDOW
    assert chunk.text.startswith("first") and chunk.text.endswith("last")


def test_special_tokens_in_text_are_ordinary_text(chunker):
    [chunk] = chunker.split_card("a <|endoftext|><|pad|><|start|> b")
    assert not {PAD, START, END} & set(chunk.ids[1:-1])
