"""URLs of the Memory Sea."""

from django.urls import path

from console.sea import views

in_project = [
    path("sea/", views.sea, name="sea"),
    path("sea/chart/", views.chart, name="sea-chart"),
    path("sea/matches/", views.matches, name="sea-matches"),
]
