"""The console's URLs, gathered from each group of pages."""

from django.urls import URLPattern, URLResolver, include, path
from django.views.i18n import set_language

from console import api_reference, home
from console.activity import urls as activity
from console.cards import urls as cards
from console.files import urls as files
from console.people import urls as people
from console.review import urls as review
from console.sea import urls as sea

app_name = "console"

in_project = [
    *cards.in_project,
    *sea.in_project,
    *review.in_project,
    *activity.in_project,
    *files.in_project,
]
in_namespace: list[URLPattern | URLResolver] = [
    path("", home.namespace, name="namespace"),
    path("p/<str:project>/", include(in_project)),
    path("api/", api_reference.page, name="api-reference"),
    path("api/openapi.json", api_reference.schema, name="api-schema"),
    *cards.in_namespace,
    *people.in_namespace,
]
urlpatterns = [
    path("", home.home, name="home"),
    path("language/", set_language, name="language"),
    path("n/<str:namespace>/", include(in_namespace)),
    *people.at_root,
]
