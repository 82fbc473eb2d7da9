"""Imports the files of one upload."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.access import Grant
from memory.forms import ServiceErrorForm
from memory.services.importing import import_entries
from memsea.core.errors import TooLarge
from memsea.importers.entries import Entry, Skipped, Summary
from memsea.importers.readers.contents import read_entries
from memsea.importers.readers.files import MAX_UNZIPPED_BYTES, MAX_ZIP_FILES, File, Listing

# Each upload holds one of the server's threads, and a browser will not wait for ever.
MAX_CARDS = 100_000
LIMITS = {
    "files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    "megabytes": settings.FILE_UPLOAD_MAX_MEMORY_SIZE // 2**20,
    "unzipped": MAX_UNZIPPED_BYTES // 2**20,
    "cards": MAX_CARDS,
}
ENCODINGS = [
    ("", "UTF-8"),
    ("gb18030", "GB18030, GBK"),
    ("cp950", "Big5"),
    ("cp932", "Shift JIS"),
    ("cp949", "EUC-KR"),
    ("cp1252", "Windows-1252"),
    ("cp1251", "Windows-1251"),
    ("utf-16", "UTF-16"),
    ("utf-16-le", "UTF-16LE"),
]


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(ServiceErrorForm):
    uploads = forms.Field(
        label=_("Files"),
        widget=_ManyFilesInput,
        error_messages={"required": _("Choose at least one file.")},
    )
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)


def import_upload(grant: Grant, chosen: dict[str, Any], *, dry_run: bool) -> Summary:
    listing = Listing()
    for file in chosen["uploads"]:
        opener = partial(io.BytesIO, file.file.getvalue())  # which makes no copy
        listing.add_file(File(file.name, PurePosixPath(file.name), file.size, opener))
        if listing.size > MAX_UNZIPPED_BYTES or len(listing.files) > MAX_ZIP_FILES:
            raise TooLarge(gettext("These files unpack to too much. Upload them a few at a time."))
    entries = read_entries(listing, chosen["encoding"])
    summary = import_entries(grant, _within_limit(entries), dry_run=dry_run)
    summary.notes += listing.ignored
    return summary


def _within_limit(entries: Iterator[Entry]) -> Iterator[Entry]:
    yield from islice(entries, MAX_CARDS)
    if first_left := next(entries, None):
        reason = gettext("The upload has too many cards, and stopped here. Use memsea import.")
        yield Skipped(first_left.origin, reason)
