"""Times whole runs of the prompt hook against Python's own start-up, in turns.

python -m benchmarks.hook DATA
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import datasets
from benchmarks.loading import load_projects, projects_of
from benchmarks.servers import Caller, Deployment
from benchmarks.timing import Timings

RUNS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    project = projects_of(datasets.load(parser.parse_args().data, "locomo"))[0]
    prompts = [query["query"] for query in project.queries]
    timings = Timings()

    with tempfile.TemporaryDirectory() as home:
        server = Deployment(Path(home), MEMSEA_PROJECT=project.name)

        def run_hook(name: str, prompt: str) -> None:
            event = json.dumps({"session_id": name + prompt, "cwd": home, "prompt": prompt})
            with timings.measure("python -c pass"):
                subprocess.run([sys.executable, "-c", "pass"], capture_output=True, check=True)
            with timings.measure(name):
                done = server.run("hook", "claude-code", input=event)
            if "additionalContext" not in done.stdout:
                raise RuntimeError(f"The hook injected nothing: {done}")

        with server:
            caller = Caller(server.url, server.token("benchmark"))
            load_projects(caller, [project], Timings())
            server.run("sync", check=True)
            for hooked, direct in zip(prompts[:RUNS], prompts[RUNS:], strict=False):
                run_hook("Hook, with its request", hooked)
                with timings.measure("The request alone"):
                    caller.call(project.name, "context", {"prompt": direct, "also": ["personal"]})
        for prompt in prompts[:RUNS]:
            run_hook("Hook, from the replica", prompt)
    print(timings.table())


if __name__ == "__main__":
    main()
