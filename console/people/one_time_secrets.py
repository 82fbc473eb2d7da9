"""Helps pages that show a secret once."""

import secrets
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from memsea.client.configuration import is_loopback

REMEMBERED_FORMS = 50


class SubmitOnceForm(forms.Form):
    """Detects a form that is sent twice, so that a reload makes no second secret."""

    once = forms.CharField(
        widget=forms.HiddenInput, max_length=32, initial=lambda: secrets.token_hex(8)
    )

    def claim(self, request: HttpRequest) -> bool:
        """False, with a message for the next page, if this form was sent before."""
        sent = request.session.get("sent_forms", [])
        if self.cleaned_data["once"] in sent:
            messages.info(request, _("That was created already, and is not shown again."))
            return False
        request.session["sent_forms"] = [*sent, self.cleaned_data["once"]][-REMEMBERED_FORMS:]
        return True


def server_url(request: HttpRequest) -> str:
    # The Host header will do, since the answer is shown only to whoever sent it.
    return settings.MEMSEA_PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def link_context(request: HttpRequest, page: str, secret: str) -> dict[str, Any]:
    url = server_url(request) + reverse(f"console:{page}", args=[secret])
    return {"link": url, "link_is_local": is_local(url)}
