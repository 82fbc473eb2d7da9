"""Runs in mem0's environment, and answers one JSON request a line."""

import json
import sys
import time

from fastembed import SparseTextEmbedding
from mem0 import Memory

USER = "benchmark"


def open_memory(store: str, model: str, stop_words: str) -> Memory:
    vectors = {"path": f"{store}/qdrant", "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": vectors},
            "embedder": {"provider": "huggingface", "config": {"model": model}},
            "llm": {"provider": "openai", "config": {"api_key": "never-used"}},
            "history_db_path": f"{store}/history.db",
        }
    )
    # It would download a list of stop words, and drop keyword search silently if that failed.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=stop_words
    )
    assert memory.vector_store._encode_bm25("keyword search is on")
    return memory


def write(memory: Memory, calls: list[list[str]], pause: float) -> list[float]:
    milliseconds = []
    for texts in calls:
        messages = [{"role": "user", "content": text} for text in texts]
        time.sleep(pause)
        start = time.perf_counter()
        added = memory.add(messages, user_id=USER, infer=False)["results"]
        milliseconds.append((time.perf_counter() - start) * 1000)
        assert len(added) == len(texts)
    return milliseconds


def search(memory: Memory, query: str) -> list[str]:
    return [hit["memory"] for hit in memory.search(query, filters={"user_id": USER})["results"]]


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    memory = open_memory(*sys.argv[1:])
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        action = {"write": write, "search": search}[name]
        print(json.dumps(action(memory, *arguments)), file=replies, flush=True)


if __name__ == "__main__":
    main()
