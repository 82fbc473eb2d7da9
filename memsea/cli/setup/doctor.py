"""`memsea doctor`: checks the set-up, and changes nothing."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator

from memsea.cli.display import inert
from memsea.setup.doctor import clients, files, folders, project, server
from memsea.setup.doctor.check import Check


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    parser.add_argument("--json", action="store_true")
    as_json = parser.parse_args(arguments).json
    checks = []
    for check in _checks():
        checks.append(check)
        if not as_json:
            fix = f"\n         {check.fix}" if check.fix else ""
            print(inert(f"{check.status:8} {check.message}{fix}"), flush=True)
    is_healthy = all(check.status != "error" for check in checks)
    if as_json:
        report = {"ok": is_healthy, "checks": [check._asdict() for check in checks]}
        print(json.dumps(report, ensure_ascii=False, indent=2))
    if not is_healthy:
        sys.exit(1)


def _checks() -> Iterator[Check]:
    for subject in server, project, files, folders, clients:
        try:
            yield from subject.checks()
        except OSError as error:
            message = f"{error.filename} cannot be read: {error.strerror}."
            yield Check("error", "file_unreadable", message, "Correct its owner or its mode.")
