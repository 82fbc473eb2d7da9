"""Commands that agents' clients run."""

import argparse

from memsea.mcp.stdio import serve


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog=f"memsea {name}", description=summary)
    parser.add_argument("--project", help="for calls that name none")
    serve(parser.parse_args(arguments).project)
