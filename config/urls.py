from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from accounts.views import sign_in_by_link

admin.site.site_header = admin.site.site_title = "Memsea"
admin.site.site_url = None

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:memory_card_changelist"), name="home"),
    path("login/<slug:secret>/", sign_in_by_link, name="login-link"),
    path("admin/", admin.site.urls),
    path("", include("api.urls")),
]

handler400 = "api.errors.bad_request"
handler500 = "api.errors.server_error"
