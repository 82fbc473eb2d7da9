"""Forms that create a token and change its scope."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import member_tokens
from accounts.forms import ProjectNamesField, StaleCheckForm
from accounts.models import Token, validate_name
from console.pages import PageContext
from console.people.one_time_secrets import SubmitOnceForm
from memsea.core.names import PERSONAL

NAME_HELP = _(
    "Use up to 80 letters, digits, dots, hyphens or underscores, starting with a letter or digit."
)
DAYS = [("", _("Never")), (30, _("In 30 days")), (90, _("In 90 days")), (365, _("In a year"))]


class ScopeForm(forms.Form):
    access = forms.ChoiceField(label=_("Access"))
    covers = forms.ChoiceField(
        choices=[("all", _("All projects")), ("listed", _("Only these"))],
        initial="all",
        widget=forms.RadioSelect,
    )
    projects = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    new_projects = ProjectNamesField(
        label=_("Projects that do not exist yet"),
        help_text=_("Names, separated by commas."),
        required=False,
        error_messages={"invalid": NAME_HELP},
    )

    def __init__(self, ctx: PageContext, data: Any, token: Token | None = None):
        super().__init__(data)
        listed = (token and token.projects) or []
        if token:
            covers = "all" if token.projects is None else "listed"
            self.initial = {"access": token.access, "covers": covers, "projects": listed}
        levels = member_tokens.access_levels(ctx.actor)
        names = dict.fromkeys([*ctx.project_names, *listed])
        is_closed = ctx.actor.excludes_personal or (token and token.excludes_personal)
        if is_closed and not (token and token.covers_personal):
            del names[PERSONAL]
        fields: Any = self.fields
        fields["access"].choices = [(level.value, level.label) for level in levels]
        fields["projects"].choices = [(name, name) for name in names]

    def clean(self) -> None:
        data = self.cleaned_data
        chosen = [*data.get("projects", []), *(data.get("new_projects") or [])]
        is_listed = data.get("covers") == "listed"
        # An empty list would mean every project.
        if is_listed and not chosen and not self.has_error("new_projects"):
            self.add_error("projects", _("Choose at least one project."))
        data["projects"] = chosen if is_listed else []

    def scope(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("access", "projects")}


class ScopeChangeForm(StaleCheckForm, ScopeForm):
    pass


class NewTokenForm(ScopeForm, SubmitOnceForm):
    agent = forms.CharField(
        label=_("Agent name"),
        help_text=_("Shown as the author of its cards."),
        validators=[RegexValidator(validate_name.regex, NAME_HELP)],
        widget=forms.TextInput(
            {"list": "own-agents", "placeholder": "codex", "autocomplete": "off"}
        ),
    )
    days = forms.TypedChoiceField(label=_("Expires"), choices=DAYS, coerce=int, required=False)

    def options(self) -> dict[str, Any]:
        days = self.cleaned_data["days"]
        expires_at = timezone.now() + timedelta(days=days) if days else None
        return self.scope() | {"agent": self.cleaned_data["agent"], "expires_at": expires_at}
