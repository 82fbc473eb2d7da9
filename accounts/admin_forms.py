"""Admin forms that give out access, and so check that the staff user has it to give."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from accounts import tokens
from accounts.access import memberships_of
from accounts.forms import ProjectNamesField, StaleCheckForm
from accounts.models import ClosedPersonal, Member, Token
from memsea.core.errors import InvalidInput


class RoleCheckingForm(forms.ModelForm):
    staff: User

    def require_role(self, role: str, namespace_id: int, field: str) -> None:
        enough = Member.Role.values[Member.Role.values.index(role) :]
        own = memberships_of(self.staff).filter(namespace=namespace_id, role__in=enough)
        if not (self.staff.is_superuser or own.exists()):
            self.add_error(field, "You cannot give more than your own role in this namespace.")


class MemberForm(RoleCheckingForm):
    def clean(self) -> Any:
        data, before, rank = self.cleaned_data, self.instance, Member.Role.values.index
        if self.errors:
            return data
        if not before.pk:
            self.require_role(data["role"], data["namespace"].pk, "role")
        elif rank(data["role"]) > rank(before.role) or data["is_active"] > before.is_active:
            self.require_role(data["role"], before.namespace_id, "role")
        return super().clean()


class MemberRowForm(StaleCheckForm, MemberForm):
    # These rows come with every save of their namespace, whether or not anyone touched them.
    shown = forms.CharField(widget=forms.HiddenInput)


class TokenForm(RoleCheckingForm):
    projects = ProjectNamesField(
        required=False,
        help_text="Names separated by commas. Leave it empty for all projects. "
        "Only a superuser's token for another member covers personal.",
    )

    class Meta:
        model = Token
        fields = ["agent", "access", "projects", "expires_at"]

    def clean(self) -> Any:
        data, token = self.cleaned_data, self.instance
        if self.errors:
            return data
        member = (token.agent if token.pk else data["agent"]).member
        gains_writing = data["access"] == "rw" and not (token.pk and token.access == "rw")
        if gains_writing:
            self.require_role(Member.Role.EDITOR, member.namespace_id, "access")
        may_give_personal = self.staff.is_superuser or self.staff == member.user
        covered_personal, token.projects = token.pk and token.covers_personal, data["projects"]
        if not may_give_personal or ClosedPersonal.applies_to(member.user):
            ends, new_end = token.expires_at, data["expires_at"]
            lasts_longer = ends and (new_end is None or new_end > ends)
            if not covered_personal:
                token.excludes_personal |= not token.pk or token.covers_personal
            elif token.covers_personal and (gains_writing or lasts_longer):
                self.add_error(None, "This token covers personal, so you can only narrow it.")
        try:
            tokens.check_scope(token)
        except InvalidInput as error:
            self.add_error("projects", error.message)
        return super().clean()
