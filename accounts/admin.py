from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from accounts import members, tokens
from accounts.forms import ProjectNamesField
from accounts.models import Agent, Member, Namespace, Project, Token


class FixedOnceSaved(admin.ModelAdmin):
    """Moving a row to another parent would hand its access or its cards to someone else."""

    fixed_fields: tuple[str, ...] = ()

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return (*self.fixed_fields, "created_at") if obj else ()


class ChangesMembers(FixedOnceSaved):
    """A removal here is as final as one in the console."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        saved = form.instance
        members.end_lapsed_access(saved.namespace_id if isinstance(saved, Member) else saved.pk)


class MemberInline(admin.TabularInline):
    model = Member
    fields = ["user", "role", "is_active"]
    readonly_fields = ["user"]
    can_delete = False
    max_num = 0


@admin.register(Namespace)
class NamespaceAdmin(ChangesMembers):
    list_display = ["name", "created_at"]
    search_fields = ["name"]
    inlines = [MemberInline]


@admin.register(Member)
class MemberAdmin(ChangesMembers):
    fixed_fields = ("namespace", "user")
    list_display = ["user", "namespace", "role", "is_active"]
    list_filter = ["namespace", "role", "is_active"]
    search_fields = ["user__username"]


@admin.register(Project)
class ProjectAdmin(FixedOnceSaved):
    # Tokens and clients name a project, and would not follow a new name.
    fixed_fields = ("namespace", "name", "owner")
    list_display = ["name", "namespace", "owner", "created_at"]
    list_filter = ["namespace"]
    list_select_related = ["namespace", "owner__user", "owner__namespace"]
    search_fields = ["name"]


@admin.register(Agent)
class AgentAdmin(FixedOnceSaved):
    fixed_fields = ("member",)
    list_display = ["name", "member", "created_at"]
    list_filter = ["member__namespace"]
    ordering = ["-pk"]  # autocomplete has no order of its own
    search_fields = ["name"]


class TokenForm(forms.ModelForm):
    projects = ProjectNamesField(
        required=False, help_text="Names separated by commas. Leave it empty for all projects."
    )

    class Meta:
        model = Token
        fields = ["agent", "access", "projects", "expires_at"]


@admin.register(Token)
class TokenAdmin(FixedOnceSaved):
    form = TokenForm
    fixed_fields = ("agent", "last_used_at", "revoked_at")
    list_display = ["id", "agent", "state", "access", "covers", "last_used_at"]
    list_display_links = ["id", "agent"]
    list_filter = ["agent__member__namespace", "access"]
    search_fields = ["agent__name"]
    actions = ["revoke"]

    @admin.display(description="Projects")
    def covers(self, token: Token) -> str:
        return "all" if token.projects is None else ", ".join(token.projects)

    @admin.action(description="Revoke selected tokens", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        self.message_user(request, f"Revoked {tokens.revoke(queryset)}.")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            # Saving every column could undo a revocation made meanwhile.
            obj.save(update_fields=["access", "projects", "expires_at"])
        else:
            obj.secret = tokens.issue(obj)

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        # A page of its own, because a flash message would store the secret in a cookie.
        context = self.admin_site.each_context(request) | {"title": "New token", "token": obj}
        return TemplateResponse(request, "accounts/new_token.html", context)
