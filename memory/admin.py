"""The admin reads cards from their tables, and changes them only through the services."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.text import Truncator

from accounts.access import admin_visible_projects, authorize_admin
from infra.db.deadlocks import retry_on_deadlock
from memory.admin_forms import CardForm, NewCardForm, SettingsForm
from memory.models import Card, State, Store
from memory.services.update import archive_card, forget_card, restore_card
from memsea.core.errors import MemseaError
from memsea.core.parsing import bounded_integer

# The confirmation form has two fields for each, and Django takes a thousand.
MAX_FORGOTTEN_AT_ONCE = 400


class ServiceBackedAdmin(admin.ModelAdmin):
    """An admin whose form saves through a service as it validates, so an error keeps the input."""

    project_path: str

    def get_queryset(self, request: Any) -> QuerySet:
        visible = {f"{self.project_path}__in": admin_visible_projects(request.user)}
        return super().get_queryset(request).filter(**visible)

    @retry_on_deadlock
    def changeform_view(self, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().changeform_view(*args, **kwargs)  # Django's transaction holds the service's

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return type("Form", (self.form_for(obj),), {"user": request.user})

    def form_for(self, obj: Any) -> type[forms.ModelForm]:
        return self.form

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        editable = self.has_change_permission(request, obj) if obj else True
        fields = self.form_for(obj).base_fields if editable else ()
        return [*fields, *self.get_readonly_fields(request, obj)]

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        for notice in form.notices:
            self.message_user(request, notice, messages.WARNING)
        return form.saved

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """The service has saved it."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """There are no relations to save."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ProjectFilter(admin.SimpleListFilter):
    title = parameter_name = "project"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        projects = admin_visible_projects(request.user).select_related("namespace", "owner__user")
        return [(str(each.pk), str(each)) for each in projects.order_by("namespace__name", "name")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Card]) -> QuerySet[Card]:
        chosen = bounded_integer(self.value() or "")
        return queryset if chosen is None else queryset.filter(store=chosen)


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        return [(state.value, state.label) for state in State if state != State.FORGOTTEN]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Card]) -> QuerySet[Card]:
        return queryset.filter(state=self.value()) if self.value() else queryset


@admin.register(Card)
class CardAdmin(ServiceBackedAdmin):
    project_path = "store__project"
    list_display = ["summary", "store", "kind", "pinned", "status", "author", "day"]
    list_filter = [ProjectFilter, StateFilter, "kind", "pinned"]
    list_select_related = ["current", "store__project__namespace", "store__project__owner__user"]
    search_fields = ["=key", "current__title", "current__text"]
    ordering = ["-pk"]
    show_full_result_count = False
    actions = ["archive", "restore", "forget"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Card]:
        return super().get_queryset(request).exclude(state=State.FORGOTTEN)

    def form_for(self, obj: Any) -> type[forms.ModelForm]:
        return CardForm if obj else NewCardForm

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["store", "status", "history"] if obj else []

    @admin.display(description="Card")
    def summary(self, card: Card) -> str:
        return Truncator(card.current.title or card.current.text[:200]).chars(100)

    def status(self, card: Card) -> str:
        has_expired = card.state == State.ACTIVE and not card.is_live(timezone.now())
        return "Expired" if has_expired else card.get_state_display()

    @admin.display(description="Date", ordering="occurred_at")
    def day(self, card: Card) -> str:
        return timezone.localdate(card.occurred_at).isoformat()

    def author(self, card: Card) -> str:
        return card.current.author

    def history(self, card: Card) -> str:
        revisions = card.revisions.order_by("-version")[:50]
        return render_to_string("memory/admin_history.html", {"revisions": revisions})

    @admin.action(description="Archive selected cards", permissions=["change"])
    def archive(self, request: HttpRequest, cards: QuerySet[Card]) -> None:
        self._apply(request, archive_card, dict.fromkeys(cards), "Archived")

    @admin.action(description="Restore selected cards", permissions=["change"])
    def restore(self, request: HttpRequest, cards: QuerySet[Card]) -> None:
        self._apply(request, restore_card, dict.fromkeys(cards), "Restored")

    @admin.action(description="Forget selected cards", permissions=["forget"])
    def forget(self, request: HttpRequest, cards: QuerySet[Card]) -> HttpResponse | None:
        if not (confirmed := set(request.POST.getlist("confirmed"))):
            shown = [(card, self.summary(card)) for card in cards[:MAX_FORGOTTEN_AT_ONCE]]
            context = {"title": "Forget these cards?", "cards": shown, "opts": self.opts}
            context |= self.admin_site.each_context(request)
            return TemplateResponse(request, "memory/admin_forget.html", context)
        seen = {card: card.version for card in cards if f"{card.pk}@{card.version}" in confirmed}
        if changed := len(confirmed) - len(seen):
            self.message_user(request, f"Kept {changed} that changed meanwhile.", messages.WARNING)
        self._apply(request, forget_card, seen, "Forgot")
        return None

    def has_forget_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("memory.delete_card")

    def _apply(
        self, request: Any, service: Callable, versions: Mapping[Card, int | None], verb: str
    ) -> None:
        done = 0
        for card, version in versions.items():
            try:
                grant = authorize_admin(request.user, card.store.project)
                service(grant, card.key, expected_version=version)
                done += 1
            except MemseaError as error:
                self.message_user(request, error.message, messages.ERROR)
        self.message_user(request, f"{verb} {done} of {len(versions)}.")


@admin.register(Store)
class SettingsAdmin(ServiceBackedAdmin):
    project_path = "project"
    form = SettingsForm
    list_select_related = ["project__namespace", "project__owner__user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
