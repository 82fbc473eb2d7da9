"""URLs of the card and project pages."""

from django.urls import path

from console.cards import actions, detail, editing, listing, preview, projects, samples

in_project = [
    path("", listing.cards, name="cards"),
    path("new/", editing.new, name="new-card"),
    path("act/", actions.act, name="act"),
    path("forget/", actions.forget, name="forget"),
    path("samples/", samples.change, name="samples"),
    path("cards/<slug:key>/", detail.card, name="card"),
    path("cards/<slug:key>/edit/", editing.edit, name="edit-card"),
    path("cards/<slug:key>/revert/", editing.revert, name="revert"),
    path("preview/", preview.preview, name="preview"),
    path("manage/", projects.manage, name="manage"),
]
in_namespace = [path("new-project/", projects.new, name="new-project")]
