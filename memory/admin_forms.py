"""Admin forms. Each saves through a service when it is found valid."""

from datetime import datetime
from typing import Any, get_args

from django import forms
from django.contrib.admin.widgets import AdminSplitDateTime, AdminTextareaWidget
from django.contrib.auth.models import User
from msgspec import structs

from accounts.access import administered_projects, authorize_admin
from accounts.models import Project
from memory.models import KIND_CHOICES, Card, Revision, Store
from memory.queries import get_card
from memory.services.change import edit_card
from memory.services.create import create_card
from memory.services.projects import change_settings
from memory.services.receipts import Written
from memsea.core.errors import Conflict, MemseaError
from memsea.core.requests import SecretPolicy

WIDE = forms.TextInput({"class": "vLargeTextField"})


class ServiceForm(forms.ModelForm):
    user: User

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.notices: list[str] = []

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.saved = self.call_service()
        except MemseaError as error:
            field = error.details.get("field", "").partition("[")[0]
            self.add_error(field if field in self.fields else None, error.message)

    def call_service(self) -> Any:
        raise NotImplementedError


class CardFields(ServiceForm):
    title = forms.CharField(required=False, widget=WIDE)
    text = forms.CharField(widget=AdminTextareaWidget)
    kind = forms.ChoiceField(choices=KIND_CHOICES)
    tags = forms.CharField(required=False, widget=WIDE, help_text="Separated by commas.")
    sources = forms.CharField(
        required=False, widget=AdminTextareaWidget({"rows": 2}), help_text="One to a line."
    )
    pinned = forms.BooleanField(required=False)
    thread = forms.CharField(required=False, widget=WIDE)
    expires_at = forms.SplitDateTimeField(required=False, widget=AdminSplitDateTime)

    class Meta:
        model = Card
        fields: list[str] = []

    def typed_content(self) -> dict[str, Any]:
        content = {name: self.cleaned_data[name] for name in CardFields.base_fields}
        content["text"] = content["text"].replace("\r\n", "\n")
        content["sources"] = [line for line in content["sources"].splitlines() if line.strip()]
        return content

    def note(self, written: Written) -> None:
        self.notices += [f"A secret in {each.field} was masked." for each in written.redactions]
        if written.outcome == "duplicate":
            self.notices.append("The project had this card already.")


class NewCardForm(CardFields):
    project = forms.ModelChoiceField(Project.objects.none())

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.fields["project"].queryset = administered_projects(self.user)  # type: ignore[attr-defined]

    def call_service(self) -> Card:
        grant = authorize_admin(self.user, self.cleaned_data["project"])
        written = create_card(grant, self.typed_content())
        self.note(written)
        return get_card(grant, written.card.id)


class CardForm(CardFields):
    # They differ after a conflict: the form still shows the first, and will replace the second.
    shown_version = forms.IntegerField(widget=forms.HiddenInput)
    expected_version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.initial = self._shown(self.instance.current)

    @staticmethod
    def _shown(revision: Revision) -> dict[str, Any]:
        return {name: getattr(revision, name) for name in CardFields.base_fields} | {
            "tags": ", ".join(revision.tags),
            "sources": "\n".join(revision.sources),
            "shown_version": revision.version,
            "expected_version": revision.version,
        }

    def call_service(self) -> Card:
        card, version = self.instance, self.cleaned_data["expected_version"]
        grant = authorize_admin(self.user, card.store.project)
        # Only what the person changed: a form cannot carry every value back exactly.
        shown = card.revisions.filter(version=self.cleaned_data["shown_version"])
        seen = self._shown(shown.first() or card.current)
        typed = self.typed_content()
        changes = {name: typed[name] for name in typed if self._differs(name, seen[name])}
        try:
            self.note(edit_card(grant, card.key, changes | {"expected_version": version}))
        except Conflict:
            self.data = dict(self.data.items()) | {"expected_version": card.version}
            raise Conflict(
                f"{card.current.author} changed this card meanwhile: see its history below. "
                "Save again to put your changes on top of that version."
            ) from None
        return card

    def _differs(self, name: str, shown: Any) -> bool:
        typed = self.cleaned_data[name]
        if isinstance(shown, str):
            return typed.splitlines() != shown.strip().splitlines()
        return typed != (shown.replace(microsecond=0) if isinstance(shown, datetime) else shown)


class SettingsForm(ServiceForm):
    standing_chars = forms.IntegerField(help_text="Pinned and recent cards; 0 switches them off.")
    standing_recent = forms.IntegerField()
    relevant_chars = forms.IntegerField(help_text="Cards that match the prompt; 0 for none.")
    relevant_cards = forms.IntegerField()
    min_score = forms.FloatField()
    half_life_days = forms.FloatField(help_text="0 for no decay.")
    time_zone = forms.CharField(required=False, help_text="Empty for the server's.")
    secret_policy = forms.ChoiceField(choices=[(each, each) for each in get_args(SecretPolicy)])

    class Meta:
        model = Store
        fields: list[str] = []

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.initial = structs.asdict(self.instance.settings)

    def call_service(self) -> Store:
        change_settings(authorize_admin(self.user, self.instance.project), self.cleaned_data)
        return self.instance
