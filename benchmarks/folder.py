"""Times a folder of cards going in and out, as whole `memsea` processes.

python -m benchmarks.folder [FILES]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.servers import Caller, Deployment
from benchmarks.timing import Timings

RESCANS = 10
EDITS = 100


def write_cards(folder: Path, count: int) -> None:
    """As dsh-memory-mcp writes them, half of them in Chinese."""
    folder.mkdir(parents=True)
    for number in range(count):
        text = (
            f"Service {number} deploys from branch release-{number % 97} once the smoke tests pass."
            if number % 2
            else f"第{number}号服务每晚用rsync备份订单库，失败时通知第{number % 97}组值班人员。"
        )
        header = f"id: {number:012x}\ntype: fact\ntags: [ops, team{number % 40}]\n"
        header += "ts: 2026-05-04T09:30:00+08:00\npinned: false\n"
        (folder / f"{number:012x}.md").write_text(f"---\n{header}---\n{text}\n", encoding="utf-8")


def measure(server: Deployment, root: Path, count: int) -> Timings:
    timings, caller = Timings(), Caller(server.url, server.token("benchmark"))
    # A home of its own, or the server would be syncing the folder too.
    client = Deployment(root / "client", MEMSEA_URL=server.url, MEMSEA_TOKEN=server.token("files"))

    def run(name: str, *arguments: object, project: str = "linked") -> None:
        with timings.measure(name):
            done = client.run(*map(str, arguments), "--project", project)
        if done.returncode or caller.call(project, "stats")["cards"] != count:
            raise RuntimeError(f"{name} failed: {done.stdout}{done.stderr}")

    write_cards(root / "notes/cards", count)
    run("import DIR", "import", root / "notes", project="imported")
    run("folder: take every file in", "folder", root / "notes")
    for _ in range(RESCANS):
        run("folder: nothing changed", "folder", root / "notes")
    for path in sorted((root / "notes/cards").iterdir())[:EDITS]:
        path.write_bytes(path.read_bytes() + b"Checked.\n")
    run(f"folder: {EDITS} files edited", "folder", root / "notes")
    run("folder: write every file out", "folder", root / "empty")
    run("export DIR", "export", root / "exported")
    run("export FILE.jsonl", "export", root / "exported.jsonl")
    return timings


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with Deployment(root / "server", MEMSEA_MODEL="off") as server:
            print(f"{count} files\n{measure(server, root, count).table()}")


if __name__ == "__main__":
    main()
