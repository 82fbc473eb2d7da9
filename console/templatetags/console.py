"""The console's template tags and filters."""

from datetime import datetime, timedelta
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from console.pages import MAX_TAB_COUNT
from memory.labels import DECISION_LABELS, KIND_LABELS, PAIR_LABELS

register = template.Library()


@register.simple_tag(takes_context=True)
def here(context: template.Context, name: str, *more: Any) -> str:
    """The URL of a page of the current project."""
    return context["ctx"].url(name, *more)


@register.simple_tag(takes_context=True)
def nav_link(context: Any, url: str, label: str, *page_names: str) -> SafeString:
    match = context.request.resolver_match
    is_current = context.request.path == url or (match and match.url_name in page_names)
    current = "page" if is_current else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, label)


@register.simple_tag
def icon(name: str) -> SafeString:
    url = f"{static('console/icons.svg')}#{name}"
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}"/></svg>', url)


@register.filter
def kind_badge(kind: str) -> SafeString:
    return format_html('<span class="badge kind kind-{}">{}</span>', kind, KIND_LABELS[kind])


@register.filter
def pair_badge(outcome: str) -> SafeString:
    return format_html('<span class="badge pair-{}">{}</span>', outcome, PAIR_LABELS[outcome])


@register.filter
def decision_badge(decision: str) -> SafeString:
    label = DECISION_LABELS[decision]
    return format_html('<span class="badge decision-{}">{}</span>', decision, label)


@register.filter
def counted(label: str, count: int) -> SafeString:
    """A tab's label with a number, which stops where counting does."""
    if not count:
        return format_html("{}", label)
    shown = f"{MAX_TAB_COUNT}+" if count > MAX_TAB_COUNT else count
    return format_html('{} <span class="badge count">{}</span>', label, shown)


@register.filter
def age(moment: datetime) -> SafeString:
    """Such as "3 hours ago", or the date once that says more."""
    local, passed = timezone.localtime(moment), timezone.now() - moment
    if not timedelta(minutes=-1) < passed < timedelta(days=30):
        text = formats.date_format(local, "Y-m-d")
    elif passed < timedelta(minutes=1):
        text = _("just now")
    else:
        text = _("%(time)s ago") % {"time": timesince(moment, depth=1)}
    exact = formats.date_format(local, "Y-m-d H:i T")
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)
