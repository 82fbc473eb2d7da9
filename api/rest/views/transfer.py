"""Routes that export and import a project."""

from urllib.parse import urlencode

from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from api.rest import schemas
from api.rest.openapi import documented
from api.rest.views.base import ProjectView
from memory.queries.export import Position, attachment, export_lines, export_page
from memory.services.importing import import_entries
from memory.stores import read_store
from memsea.core.formats.records import JSON_LINES
from memsea.importers.entries import Summary, bounded_lines, json_lines


class ExportView(ProjectView):
    @documented("export_project", {}, lines="out")
    def get(self, request: Request, project: str) -> HttpResponseBase:
        """Cards with their history, tombstones, decisions and settings, as JSON Lines."""
        return attachment(export_lines(self.grant), f"{project}.jsonl", JSON_LINES)


class RecordsView(ProjectView):
    @documented("list_records", schemas.RecordPage, query=schemas.RecordsQuery)
    def get(self, request: Request, project: str) -> Response:
        """The export, a page at a time."""
        query = self.query(schemas.RecordsQuery)
        lines, rest = export_page(read_store(self.grant), Position(query.after, query.below))
        next_page = f"{request.path}?{urlencode(rest._asdict())}" if rest else None
        return Response(schemas.RecordPage(lines, next_page))


class ImportView(ProjectView):
    @documented("import_project", Summary, query=schemas.ImportQuery, lines="in")
    def post(self, request: Request, project: str) -> Response:
        """Add the lines of an export. No card or tombstone is replaced."""
        dry_run = self.query(schemas.ImportQuery).dry_run
        entries = json_lines(bounded_lines(request.stream) if request.stream else (), "body")
        return Response(import_entries(self.grant, entries, dry_run=dry_run))
