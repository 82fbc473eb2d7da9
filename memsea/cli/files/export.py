"""`memsea export`: writes a project to a JSONL file, or its active cards to a folder."""

from argparse import ArgumentParser
from pathlib import Path

from memsea.cli import display
from memsea.cli.cards.options import PROJECT_HELP
from memsea.client.exporting import export_file
from memsea.client.memory import Memory
from memsea.client.workspace.projects import chosen_project
from memsea.folder.export import export_folder


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    add("path", type=Path, help="FILE.jsonl for everything, or a folder for the active cards")
    add("--project", help=PROJECT_HELP)
    add("--json", action="store_true")
    options = parser.parse_args(arguments)
    with display.showing_errors(as_json=options.json):
        memory, path = Memory(via="cli"), options.path.expanduser()
        project = chosen_project(options.project)
        is_file = path.suffix.lower() in (".jsonl", ".ndjson", ".json") and not path.is_dir()
        count = (export_file if is_file else export_folder)(memory, project, path)
    reply = {"project": project, "path": str(path), "cards": count}
    display.show(reply, f"Wrote {count} cards of {project} to {path}.", as_json=options.json)
