"""URLs of the Review pages."""

from django.urls import path

from console.review import log, queue, runs, unused

in_project = [
    path("review/", queue.queue, name="review"),
    path("review/pairs/<int:number>/", queue.decide, name="review-decide"),
    path("review/pairs/<int:number>/undo/", log.undo, name="review-undo"),
    path("review/log/", log.log, name="review-log"),
    path("review/runs/", runs.runs, name="review-runs"),
    path("review/runs/start/", runs.start, name="review-start"),
    path("review/runs/<int:number>/", runs.runs, name="review-run"),
    path("review/unused/", unused.unused, name="review-unused"),
]
