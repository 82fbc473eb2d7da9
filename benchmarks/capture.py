"""Times `memsea capture` and its hook on a made-up history, against a server without a model.

python -m benchmarks.capture
"""

import json
import random
import tempfile
from pathlib import Path

from benchmarks.servers import Deployment
from benchmarks.timing import Timings

TRANSCRIPTS = 2000
MESSAGES_EACH = 5
RUNS = 10
PROMPTS = Path(__file__).with_name("everyday_prompts.txt").read_text(encoding="utf-8").splitlines()


def main() -> None:
    timings, chance = Timings(), random.Random(0)

    def say(path: Path) -> None:
        message = {"content": " ".join(chance.choices(PROMPTS, k=8))}
        names = {"uuid": chance.randbytes(16).hex(), "sessionId": path.stem}
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps({"type": "user", "message": message} | names), file=file)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "transcripts")
        folder.mkdir()
        for number in range(TRANSCRIPTS * MESSAGES_EACH):
            say(path := folder / f"session-{number // MESSAGES_EACH}.jsonl")
        with Deployment(Path(scratch, "home"), MEMSEA_MODEL="off") as server:
            with timings.measure(f"Capture of {TRANSCRIPTS * MESSAGES_EACH:,} messages"):
                server.run("capture", str(folder), check=True)
            for _ in range(RUNS):
                with timings.measure(f"Check of {TRANSCRIPTS:,} unchanged transcripts"):
                    server.run("capture", str(folder), check=True)
                say(path)
                event = json.dumps({"hook_event_name": "Stop", "transcript_path": str(path)})
                with timings.measure("Capture hook, with one new message"):
                    server.run("hook", "claude-code", "--capture", input=event)
    print(timings.table())


if __name__ == "__main__":
    main()
