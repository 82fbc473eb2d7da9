"""Keeps a page that was opened earlier from undoing what was changed since."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.tokens import sha256

STALE = _(
    "Someone changed this after you opened the page, so nothing was saved. "
    "Open the page again to see how it is now."
)


class RefusesStale(forms.Form):
    """Carries a digest of its initial values, and is invalid once they differ."""

    # Every page sends it. A request that comes from no page has nothing to be stale about.
    shown = forms.CharField(widget=forms.HiddenInput, required=False)

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "shown":
            return self._digest()
        return super().get_initial_for_field(field, field_name)

    def clean(self) -> Any:
        if self.cleaned_data.get("shown") not in ("", self._digest()):
            self.add_error(None, STALE)
        return super().clean()

    def _digest(self) -> str:
        values = []
        for name, field in self.fields.items():
            if name in self.initial and not field.disabled:
                value = field.prepare_value(self.initial[name])
                values.append(sorted(value) if isinstance(value, list) else str(value))
        return sha256(repr(values))
