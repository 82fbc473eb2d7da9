"""The admin site's pages for accounts. A staff user's permissions reach only their namespaces."""

from typing import Any

from django.contrib import admin
from django.contrib.admin import RelatedOnlyFieldListFilter
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from accounts import members, tokens
from accounts.access import admin_visible
from accounts.admin_forms import MemberForm, MemberRowForm, TokenForm
from accounts.forms import StaleCheckForm
from accounts.models import Agent, Member, Namespace, Project, Token
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.parsing import bounded_integer


class AccountsAdmin(admin.ModelAdmin):
    """Limits rows and choices to the staff user's namespaces, and refuses a stale page."""

    def get_queryset(self, request: Any) -> QuerySet:
        return admin_visible(request.user, super().get_queryset(request))

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        rows = kwargs.get("queryset", db_field.related_model.objects.all())
        kwargs["queryset"] = admin_visible(request.user, rows)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj:
            kwargs["form"] = type("Form", (StaleCheckForm, self.form), {})
        form: Any = super().get_form(request, obj, change=change, **kwargs)
        form.staff = request.user
        return form

    @retry_on_deadlock
    def changeform_view(
        self, request: Any, object_id: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        if request.method != "POST":
            return super().changeform_view(request, object_id, *args, **kwargs)
        with transaction.atomic():
            # Nothing may change the row between the check for a stale page and the save.
            list(self.model.objects.select_for_update().filter(pk=bounded_integer(object_id or "")))
            return super().changeform_view(request, object_id, *args, **kwargs)

    def history_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Django looks for the row first, and so tells staff with no permission whether it exists.
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        return super().history_view(request, *args, **kwargs)


class SuperuserEditedAdmin(AccountsAdmin):
    """Read-only for other staff, since users and groups apply to the whole server."""

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_change_permission = has_delete_permission = has_add_permission


admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(SuperuserEditedAdmin, auth_admin.UserAdmin):
    list_filter = ["is_staff", "is_superuser", "is_active", ("groups", RelatedOnlyFieldListFilter)]
    readonly_fields = ["last_login"]

    def get_fieldsets(self, request: Any, obj: Any = None) -> Any:
        if not request.user.is_superuser:
            return [(None, {"fields": ["username", "is_active", "last_login"]})]
        (name, options), *others = super().get_fieldsets(request, obj)
        return [(name, options | {"fields": [*options["fields"], *["shown"] * bool(obj)]}), *others]


@admin.register(Group)
class GroupAdmin(SuperuserEditedAdmin, auth_admin.GroupAdmin):
    pass


class FixedFieldsAdmin(AccountsAdmin):
    """Makes `fixed_fields` read-only once saved: a new parent would get the row's access."""

    fixed_fields: tuple[str, ...] = ()

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return (*self.fixed_fields, "created_at") if obj else ()


class MembershipAdmin(FixedFieldsAdmin):
    """Revokes a removed member's tokens and links on save, as the console does."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        saved = form.instance
        members.revoke_stale_access(saved.namespace_id if isinstance(saved, Member) else saved.pk)


class MemberInline(admin.TabularInline):
    model = Member
    form = MemberRowForm
    fields = ["user", "role", "is_active", "shown"]
    readonly_fields = ["user"]
    can_delete = False

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_formset(self, request: Any, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        formset.form.staff = request.user
        return formset


@admin.register(Namespace)
class NamespaceAdmin(MembershipAdmin):
    list_display = ["name", "created_at"]
    search_fields = ["name"]
    inlines = [MemberInline]

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not (change or request.user.is_superuser):  # or it would be out of their reach
            members.add_member(request.user, obj.pk, Member.Role.OWNER)


@admin.register(Member)
class MemberAdmin(MembershipAdmin):
    form = MemberForm
    fixed_fields = ("namespace", "user")
    list_display = ["user", "namespace", "role", "is_active"]
    list_filter = [("namespace", RelatedOnlyFieldListFilter), "role", "is_active"]
    search_fields = ["user__username"]


@admin.register(Project)
class ProjectAdmin(FixedFieldsAdmin):
    # Tokens and clients name a project, and would not follow a new name.
    fixed_fields = ("namespace", "name", "owner")
    list_display = ["name", "namespace", "owner", "created_at"]
    list_filter = [("namespace", RelatedOnlyFieldListFilter)]
    list_select_related = ["namespace", "owner__user", "owner__namespace"]
    search_fields = ["name"]


@admin.register(Agent)
class AgentAdmin(FixedFieldsAdmin):
    fixed_fields = ("member",)
    list_display = ["name", "member", "created_at"]
    list_filter = [("member__namespace", RelatedOnlyFieldListFilter)]
    ordering = ["-pk"]  # autocomplete has no order of its own
    search_fields = ["name"]


@admin.register(Token)
class TokenAdmin(FixedFieldsAdmin):
    form = TokenForm
    fixed_fields = ("agent", "last_used_at", "revoked_at")
    list_display = ["id", "agent", "state", "access", "covers", "last_used_at"]
    list_display_links = ["id", "agent"]
    list_filter = [("agent__member__namespace", RelatedOnlyFieldListFilter), "access"]
    search_fields = ["agent__name"]
    actions = ["revoke"]

    @admin.display(description="Projects")
    def covers(self, token: Token) -> str:
        every = "all but personal" if token.excludes_personal else "all"
        return every if token.projects is None else ", ".join(token.projects)

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        # A removed member's token would start to work if they returned.
        agents = Agent.objects.filter(member__is_active=True)
        return super().formfield_for_foreignkey(db_field, request, queryset=agents, **kwargs)

    @admin.action(description="Revoke selected tokens", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        self.message_user(request, f"Revoked {tokens.revoke(queryset)}.")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            # Saving every column could undo a revocation made meanwhile.
            obj.save(update_fields=["access", "projects", "excludes_personal", "expires_at"])
        else:
            obj.secret = tokens.issue(obj)

    def response_add(self, request: Any, obj: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        # A page of its own, because a flash message would store the secret in a cookie.
        context = self.admin_site.each_context(request) | {"title": "New token", "token": obj}
        return TemplateResponse(request, "accounts/new_token.html", context)
