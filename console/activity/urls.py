"""URLs of the Activity page."""

from django.urls import path

from console.activity import views

in_project = [
    path("activity/", views.activity, name="activity"),
    path("activity/health/", views.health, name="activity-health"),
    path("activity/charts/", views.charts_fragment, name="activity-charts"),
    path("activity/retry/", views.retry, name="activity-retry"),
]
