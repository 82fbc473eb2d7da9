"""Password forms, and the forms and fields that the console and the admin site share."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.db.models import Value
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts import personal
from accounts.models import ClosedPersonal, validate_name
from accounts.throttling import login_throttle
from accounts.tokens import sha256
from memsea.core.parsing import split_tags

STALE_MESSAGE = _(
    "Someone changed this after you opened the page, so nothing was saved. "
    "Open the page again to see how it is now."
)


class StaleCheckForm(forms.Form):
    """Keeps an old page from undoing later changes, by a digest of the values that it showed."""

    # Every page sends it. A request that comes from no page has nothing to be stale about.
    shown = forms.CharField(widget=forms.HiddenInput, required=False)

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "shown":
            return self._digest()
        return super().get_initial_for_field(field, field_name)

    def clean(self) -> Any:
        if self.cleaned_data.get("shown") not in ("", self._digest()):
            self.add_error(None, STALE_MESSAGE)
        return super().clean()

    def _digest(self) -> str:
        values = []
        for name, field in self.fields.items():
            if name in self.initial and not field.disabled:
                value = field.prepare_value(self.initial[name])
                values.append(sorted(value) if isinstance(value, list) else str(value))
        return sha256(repr(values))


class ProjectNamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str] | None:
        names = split_tags(super().clean(value))
        for name in names:
            validate_name(name)
        return names or None


class SignInForm(auth_forms.AuthenticationForm):
    """Django's sign-in form, throttled. Validation raises `RateLimited` after too many failures."""

    request: HttpRequest
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": _("The user name or the password is wrong."),
    }

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        with login_throttle.limited(self.cleaned_data["username"], _address(self.request)):
            return super().clean()


class ShortPasswordHelpMixin(forms.BaseForm):
    """Replaces Django's password help, an HTML list, with one line."""

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if name.endswith("password1"):
                field.help_text = _("At least 8 characters, and not a common one.")
            elif name != "earlier_token":
                field.help_text = ""


class NewUserForm(ShortPasswordHelpMixin, auth_forms.BaseUserCreationForm):
    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        # Not `iexact`, which minds case under the exact collation that MySQL is given.
        if User.objects.annotate(lower=Lower("username")).filter(lower=Lower(Value(name))).exists():
            raise forms.ValidationError(_("That user name is taken."))
        return name


class SetPasswordForm(ShortPasswordHelpMixin, auth_forms.SetPasswordForm):
    pass


class ResetForm(SetPasswordForm):
    """A new password, with optional proof that its sender is the user."""

    earlier_token = forms.CharField(
        label=_("An earlier token"),
        help_text=_(
            "One of yours that covers personal. You will find it in client.json, in the folder "
            ".memsea on a machine where your agents work."
        ),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "one-time-code"}),
    )

    def clean_earlier_token(self) -> str:
        secret = self.cleaned_data["earlier_token"]
        if secret and not personal.is_valid_personal_token(self.user, secret):
            raise forms.ValidationError(
                _("That is not a working token of yours that covers personal.")
            )
        return secret

    def clean(self) -> Any:
        data = self.cleaned_data
        # Only after the proof, or this would answer guesses at the password.
        is_reopening = data.get("earlier_token") and ClosedPersonal.applies_to(self.user)
        if is_reopening and self.user.check_password(data.get("new_password1")):
            problem = _("Choose another: someone else may know the present password.")
            self.add_error("new_password1", problem)
        return super().clean()


class ReopeningForm(ResetForm):
    field_order = ["earlier_token"]

    def __init__(self, user: User, data: Any):
        # The page has a second form with fields of the same names.
        super().__init__(user, data, auto_id="reopen_%s")
        self.fields["earlier_token"].required = True


class ChangePasswordForm(ShortPasswordHelpMixin, auth_forms.PasswordChangeForm):
    """Throttled like `SignInForm`, or a borrowed session could guess the password."""

    def __init__(self, request: Any, data: Any):
        super().__init__(request.user, data)
        self.request = request
        # Focus would scroll past what the page says above this form.
        self.fields["old_password"].widget.attrs.pop("autofocus")

    def clean_old_password(self) -> str:
        with login_throttle.limited(self.user.get_username(), _address(self.request)):
            return super().clean_old_password()


def _address(request: HttpRequest) -> str:
    # Uvicorn has already applied X-Forwarded-For, if it came from a proxy that it trusts.
    return request.META.get("REMOTE_ADDR", "")
