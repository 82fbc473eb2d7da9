"""Reports how the last sync of each linked folder ended."""

from collections.abc import Iterator

from memsea.folder.links import all_links
from memsea.setup.doctor.check import Check


def checks() -> Iterator[Check]:
    for link in all_links():
        report, subject = link.report, f"The folder {link.path} of {link.project}"
        if report.stopped:
            yield Check("error", "folder_stopped", f"{subject} is not syncing.", report.stopped)
        elif report.problems:
            message = f"{subject} has files that are not in step: {len(report.problems)}."
            yield Check("warning", "folder_problems", message, report.problems[0])
        elif report.conflicts:
            message = f"{subject} has files in conflicts/: {report.conflicts}."
            fix = "Copy what you need from each into its card's file, and remove it."
            yield Check("warning", "folder_conflicts", message, fix)
        else:
            yield Check("ok", "folder", f"{subject} is linked.")
