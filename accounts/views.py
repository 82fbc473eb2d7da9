"""Sign-in by link, and the admin site's redirect to the console's sign-in page."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts import personal
from accounts.links import login_links
from accounts.models import ClosedPersonal
from accounts.throttling import login_throttle


@require_GET
@never_cache
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    user = login_links.redeem(secret)
    if user is None:
        return render(request, "accounts/link_expired.html", status=403)
    if ClosedPersonal.applies_to(user):
        personal.reopen(user, password=None)
        messages.success(request, personal.REOPENED)
        messages.warning(request, _("You have no password now. Choose one on your account page."))
    login(request, user)
    login_links.record_use(request.session)
    login_throttle.reset_attempts(user.get_username())
    return redirect("console:home")


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Takes the place of the admin site's own form, which does not limit guesses."""
    return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
