"""`memsea mcp`, which an agent's client starts."""

import argparse
import gc
import os
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

from memsea.core.names import check_name


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    add("--project", help="for calls that name none")
    add("--tools", choices=["full", "simple"], default="full", help="ten tools, or just four")
    add("--client", help="use this client's own token, and name it on writes")
    add("--home", help="in place of MEMSEA_HOME, which clients don't pass on")
    add("--workspace", default=".", help="the folder that decides the project")
    options = parser.parse_args(arguments)
    with suppress(OSError):  # with no folder open, Cursor leaves its variable unexpanded
        os.chdir(Path(options.workspace).expanduser())
    if options.home:
        os.environ["MEMSEA_HOME"] = options.home
    for option in "project", "client":
        if value := getattr(options, option):
            check_name(value, f"--{option}")

    # The SDK's import makes many objects and no garbage, so collecting only delays the handshake.
    gc.disable()
    with redirect_stdout(sys.stderr):
        from memsea.mcp.stdio import serve
    gc.freeze()
    gc.enable()
    serve(options.tools, options.project, options.client)
