"""Passwords: signing in with one, and setting one's own."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts import personal
from accounts.forms import ChangePasswordForm, ReopeningForm, SetPasswordForm, SignInForm
from accounts.links import login_links, password_resets
from console.pages import PageContext, namespace_page
from memsea.core.errors import Conflict, RateLimited


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "console/people/sign_in.html"
    next_page = "console:home"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        try:
            return self.form_valid(form) if form.is_valid() else self.form_invalid(form)
        except RateLimited as error:
            form.add_error(None, error.message)
            headers = {"Retry-After": error.details["retry_after"]}
            context = self.get_context_data(form=form)
            return self.render_to_response(context, status=error.status, headers=headers)


@namespace_page
def account(request: Any, ctx: PageContext) -> HttpResponse:
    user, is_reopening = request.user, "earlier_token" in request.POST
    reopening = ReopeningForm(user, request.POST if is_reopening else None)
    if ctx.actor.excludes_personal and reopening.is_valid():
        personal.reopen(user, reopening.cleaned_data["new_password1"])
        update_session_auth_hash(request, user)
        messages.success(request, personal.REOPENED)
        return redirect(request.path)
    data = None if is_reopening else request.POST or None
    form: forms.Form
    if user.has_usable_password() and not login_links.was_just_used(request.session):
        form = ChangePasswordForm(request, data)
    else:
        form = SetPasswordForm(user, data)
    if form.is_valid():
        # Hashing is slow, and a session that another change has ended meanwhile must not return.
        unchanged = User.objects.filter(pk=user.pk, password=ctx.member.user.password)
        user.set_password(form.cleaned_data["new_password1"])
        if not unchanged.update(password=user.password):
            raise Conflict(_("The password was changed meanwhile. Sign in again."))
        update_session_auth_hash(request, user)
        messages.success(request, _("Your password is saved. Other browsers are signed out."))
        return redirect(request.path)
    context = {"form": form, "reopening": reopening, "resets": password_resets.history(user)}
    return render(request, "console/people/account.html", context)
