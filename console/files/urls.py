"""URLs of the Files page."""

from django.urls import path

from console.files import downloads, views

in_project = [
    path("files/", views.files, name="files"),
    path("files/upload/", views.upload, name="upload"),
    path("files/rescan/", views.rescan, name="rescan"),
    path("files/export.jsonl", downloads.json_lines, name="download-jsonl"),
    path("files/cards.zip", downloads.card_files, name="download-zip"),
]
