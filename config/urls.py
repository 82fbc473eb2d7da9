"""The root URLs: the API, the console, sign-in links and the admin site."""

from django.contrib import admin
from django.urls import include, path

from accounts.views import admin_sign_in, sign_in_by_link

admin.site.site_header = admin.site.site_title = "Memsea"

urlpatterns = [
    path("", include("api.urls")),
    path("", include("console.urls")),
    path("login/<slug:secret>/", sign_in_by_link, name="login-link"),
    path("admin/login/", admin_sign_in),
    path("admin/", admin.site.urls),
]

handler400 = "api.errors.bad_request"
handler500 = "config.errors.server_error"
