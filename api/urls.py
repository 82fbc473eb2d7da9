"""The routes of the REST API, MCP, MemBridge's protocol and the health checks."""

from django.urls import include, path, re_path

from api.mcp.view import McpView
from api.membridge import views as membridge
from api.rest.views import cards, consolidation, projects, search, server, transfer

# Every route below starts with one of these. Any other path is a page for a browser.
API_PATHS = ("/api/", "/mcp", "/v1/", "/health", "/readyz", "/metrics")

project_routes = [
    path("cards/", cards.CardsView.as_view()),
    path("search/", search.SearchView.as_view()),
    path("context/", search.ContextView.as_view()),
    path("bulk/", cards.BulkView.as_view()),
    path("cards/<str:id>/", cards.CardView.as_view()),
    path("cards/<str:id>/revisions/", cards.RevisionsView.as_view()),
    path("cards/<str:id>/timeline/", cards.TimelineView.as_view()),
    path("cards/<str:id>/archive/", cards.ArchiveView.as_view()),
    path("cards/<str:id>/restore/", cards.RestoreView.as_view()),
    path("cards/<str:id>/related/", consolidation.RelatedView.as_view()),
    path("consolidate/", consolidation.ConsolidateView.as_view()),
    path("jobs/<int:id>/", consolidation.JobView.as_view()),
    path("proposals/", consolidation.ProposalsView.as_view()),
    path("proposals/<int:id>/", consolidation.ProposalView.as_view()),
    path("changes/", projects.ChangesView.as_view()),
    path("export/", transfer.ExportView.as_view()),
    path("records/", transfer.RecordsView.as_view()),
    path("import/", transfer.ImportView.as_view()),
    path("stats/", projects.StatsView.as_view()),
    path("settings/", projects.SettingsView.as_view()),
]

urlpatterns = [
    path("api/v1/projects/<str:project>/", include(project_routes)),
    path("api/v1/projects/", projects.ProjectsView.as_view()),
    path("api/v1/me/", server.MeView.as_view()),
    path("api/v1/schema/", server.SchemaView.as_view()),
    path("healthz", server.HealthView.as_view()),
    path("readyz", server.ReadinessView.as_view()),
    path("metrics", server.MetricsView.as_view()),
    path("mcp", McpView.as_view()),
    path("mcp/", McpView.as_view()),
    path("health", membridge.health),
    path("v1/<path:route>", membridge.call),
    re_path(r"^api/", server.UnknownRouteView.as_view()),
]
