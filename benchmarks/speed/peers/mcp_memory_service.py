"""mcp-memory-service on sqlite-vec and ONNX Runtime. Its hybrid search is a tool at /mcp."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.servers import Caller
from benchmarks.speed.calls import LIMIT, call_tool, require
from benchmarks.speed.corpus import SMALL, Corpus
from benchmarks.speed.peers.environments import download, install, isolated
from benchmarks.speed.work import Work

VERSION = "12.4.0"
# The last two are the faster event loop and parser that Memsea has too.
_REQUIREMENTS = [f"mcp-memory-service[sqlite]=={VERSION}", "tokenizers<1", "uvloop", "httptools"]
_MODEL_FOLDER = ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
_SETTINGS = {
    "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
    "MCP_MEMORY_USE_ONNX": "1",
    "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
    "MCP_HYBRID_SEARCH_ENABLED": "true",
    "MCP_ALLOW_ANONYMOUS_ACCESS": "true",
    "MCP_ANONYMOUS_SCOPE": "read write",
    "MCP_HTTP_HOST": "127.0.0.1",
    "MCP_MDNS_ENABLED": "false",
    "MCP_BACKUP_ENABLED": "false",
    "MCP_CONSOLIDATION_ENABLED": "false",
    "MCP_QUALITY_SYSTEM_ENABLED": "false",
    "MCP_SEMANTIC_DEDUP_ENABLED": "false",
    "LOG_LEVEL": "WARNING",
}


def connect(url: str) -> Caller:
    caller = Caller(url)
    del caller.headers["Authorization"]
    return caller


def search(caller: Caller, query: str, mode: str = "hybrid") -> str:
    text = call_tool(caller, "memory_search", query=query, mode=mode, limit=LIMIT)
    require(text.startswith(f"Found {LIMIT} memories (mode: {mode})"), text)
    return text


def search_vectors(caller: Caller, query: str) -> None:
    """Its quickest search, which is all that its REST API has."""
    reply = caller.send("POST", "/api/search", {"query": query, "n_results": LIMIT})
    require(len(reply.body["results"]) == LIMIT, reply)


def prepared(work: Work, corpus: Corpus) -> Path:
    def build(folder: Path) -> None:
        with _running(work, folder) as url:
            caller = connect(url)
            for text in corpus.texts(SMALL):
                reply = caller.send("POST", "/api/memories", {"content": text})
                # It takes texts that differ only in case for duplicates.
                require(reply.body.get("success") or "Duplicate" in str(reply.body), reply)

    return work.prepared("mcp-memory-service-store", (VERSION, corpus.fingerprint), build)


@contextmanager
def serving(work: Work, corpus: Corpus) -> Iterator[str]:
    with work.scratch(prepared(work, corpus)) as folder, _running(work, folder) as url:
        _check_hybrid(connect(url), corpus)
        yield url


def _check_hybrid(caller: Caller, corpus: Corpus) -> None:
    """It falls back silently: to vectors alone, and without its model to hashes."""
    texts = [text for text in corpus.texts(100) if 40 < len(text) < 100][:5]
    for text in texts:
        for mode in "hybrid", "semantic":
            hits = search(caller, text.rpartition(" ")[0], mode).partition("\n")[2]
            require(text in hits, f"{mode} search missed its own card: {text}")
    bodies = [
        {search(caller, query, mode).partition("\n")[2] for mode in ("hybrid", "semantic")}
        for query in corpus.queries(5)
    ]
    require(any(len(pair) == 2 for pair in bodies), "hybrid answers just as vectors alone do")


@contextmanager
def _running(work: Work, store: Path) -> Iterator[str]:
    python = install(work, "mcp-memory-service", _REQUIREMENTS)
    model = download(work, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", "tokenizer.json")
    with work.scratch() as home, (work.folder / "mcp-memory-service.log").open("wb") as log:
        (home / _MODEL_FOLDER).mkdir(parents=True)
        for file in model / "onnx/model.onnx", model / "tokenizer.json":
            (home / _MODEL_FOLDER / file.name).symlink_to(file)
        # Requests wait in this socket's queue until the service is up.
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            command = f"-m uvicorn mcp_memory_service.web.app:app --fd {listener.fileno()}"
            command += " --no-access-log --timeout-keep-alive 600"
            process = subprocess.Popen(
                [python, *command.split()],
                env=isolated(home, MCP_MEMORY_SQLITE_PATH=str(store / "memory.db"), **_SETTINGS),
                cwd=home,
                pass_fds=[listener.fileno()],
                stdout=log,
                stderr=log,
            )
        with process:
            try:
                yield url
            finally:
                process.terminate()
