from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts import login_links


@require_GET
@never_cache
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    user = login_links.redeem(secret)
    if user is None:
        return render(request, "accounts/link_expired.html", status=403)
    login(request, user)
    return redirect("home")
