import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memory.embedding.compile import samples
from memory.embedding.manifest import Manifest
from memory.embedding.runtime.backends import OnnxBackend
from memory.embedding.runtime.loading import load_encoder
from memory.embedding.runtime.prepared_encoder import PreparedEncoder

EXIT_WHILE_BUSY = """
import pathlib, sys, threading
from memory.embedding.runtime.prepared_encoder import PreparedEncoder
encoder, busy = PreparedEncoder(pathlib.Path(sys.argv[1])), threading.Event()
def work():
    while True:
        encoder.encode_query("word " * 50)
        busy.set()
for _ in range(4):
    threading.Thread(target=work, daemon=True).start()
busy.wait()
"""


@pytest.fixture(scope="module")
def tiny(tiny_prepared):
    return PreparedEncoder(tiny_prepared)


@pytest.fixture(scope="module")
def default():
    return load_encoder("ibm-granite/granite-embedding-97m-multilingual-r2")


@pytest.mark.parametrize(
    "text",
    ["", " \n", "\0", "\ud800", "<|endoftext|>", "a" * 32_000, "😀" * 2_000],
    ids=["empty", "blank", "nul", "surrogate", "special", "unbroken", "emoji"],
)
def test_any_text_gives_unit_vectors(tiny, text):
    query, [card] = tiny.encode_query(text), tiny.encode_cards([text])
    assert query.shape == card.shape[1:] == (tiny.dimensions,)
    assert query.dtype == card.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm([query, *card], axis=1), 1, atol=1e-5)


def test_no_cards_give_no_vectors(tiny):
    assert tiny.encode_cards([]) == []


def test_a_failed_batch_is_raised(tiny, monkeypatch):
    def exhaust_memory(*arguments):
        raise MemoryError

    monkeypatch.setattr(OnnxBackend, "embed", exhaust_memory)
    with pytest.raises(MemoryError):
        tiny.encode_cards(["text"])


def test_threads_get_the_same_vectors_as_one_caller(tiny):
    def encode(text):
        return np.vstack([tiny.encode_query(text), *tiny.encode_cards([text, text * 9])])

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(encode, samples.CALIBRATION))
    for text, vectors in zip(samples.CALIBRATION, together, strict=True):
        np.testing.assert_array_equal(vectors, encode(text))


@pytest.mark.parametrize(("busy", "threads"), [(False, 2), (True, 1)])
def test_cards_leave_a_core_free_for_requests(tiny_prepared, monkeypatch, busy, threads):
    def embed(self, chunks, role):
        running.append(chunks)
        time.sleep(0.02)
        counts.append(len(running))
        running.remove(chunks)
        return 1

    running, counts = [], []
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(OnnxBackend, "embed", embed)
    PreparedEncoder(tiny_prepared, lambda: busy).encode_cards(samples.CALIBRATION)
    assert max(counts) == threads


def test_a_process_exits_cleanly_while_threads_encode(tiny_prepared):
    command = [sys.executable, "-c", EXIT_WHILE_BUSY, tiny_prepared]
    assert subprocess.run(command, timeout=60).returncode == 0


def test_the_default_model_runs_in_8_bits(default):
    assert Manifest.read(default.folder).runtime == "onnx-int8"


def test_a_vector_does_not_depend_on_its_batch(default):
    texts = [*(f"Room {number} is free today." for number in range(12)), *samples.CALIBRATION]
    for text, vectors in zip(texts, default.encode_cards(texts), strict=True):
        np.testing.assert_allclose(vectors, default.encode_cards([text])[0], atol=1e-6)


def test_an_english_question_finds_a_chinese_card(default):
    cards = ["我对花生过敏", "每晚用rsync备份订单库", "The office closes at six."]
    query = default.encode_query("How is the orders database backed up?")
    assert np.argmax(np.vstack(default.encode_cards(cards)) @ query) == 1


@pytest.mark.parametrize("position", [60, 120], ids=["middle", "end"])
def test_a_fact_deep_in_a_long_card_is_found(default, position):
    lines = [f"Build {number} passed its checks and was deployed." for number in range(120)]
    with_fact = [*lines[:position], "The spare key is under the blue flowerpot.", *lines[position:]]
    query = default.encode_query("Where is the spare key hidden?")
    cards = default.encode_cards([" ".join(with_fact), " ".join(lines), "Lunch is at noon."])
    assert np.argmax([(card @ query).max() for card in cards]) == 0
