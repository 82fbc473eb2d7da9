"""Translated labels for stored values."""

from django.utils.translation import pgettext_lazy

KIND_LABELS = {
    "fact": pgettext_lazy("kind", "Fact"),
    "preference": pgettext_lazy("kind", "Preference"),
    "decision": pgettext_lazy("kind", "Decision"),
    "pitfall": pgettext_lazy("kind", "Pitfall"),
    "discovery": pgettext_lazy("kind", "Discovery"),
    "bugfix": pgettext_lazy("kind", "Bug fix"),
    "summary": pgettext_lazy("kind", "Summary"),
    "message": pgettext_lazy("kind", "Message"),
}
STATE_LABELS = {
    "active": pgettext_lazy("state", "Active"),
    "archived": pgettext_lazy("state", "Archived"),
    "superseded": pgettext_lazy("state", "Superseded"),
    "expired": pgettext_lazy("state", "Expired"),
}
ACTION_LABELS = {
    "create": pgettext_lazy("action", "Created"),
    "edit": pgettext_lazy("action", "Edited"),
    "duplicate": pgettext_lazy("action", "Saved again"),
    "archive": pgettext_lazy("action", "Archived"),
    "restore": pgettext_lazy("action", "Restored"),
    "supersede": pgettext_lazy("action", "Superseded"),
    "merge": pgettext_lazy("action", "Merged into another card"),
    "absorb": pgettext_lazy("action", "Took over from another card"),
    "unmerge": pgettext_lazy("action", "Merge undone"),
    "expire": pgettext_lazy("action", "Archived on expiry"),
    "forget": pgettext_lazy("action", "Forgotten"),
    "move": pgettext_lazy("action", "Moved"),
}
PAIR_LABELS = {
    "conflict": pgettext_lazy("pair", "Conflict"),
    "duplicate": pgettext_lazy("pair", "Duplicate"),
    "merged": pgettext_lazy("pair", "Would be merged"),
}
DECISION_LABELS = {
    "merge": pgettext_lazy("decision", "Merged"),
    "keep_newer": pgettext_lazy("decision", "Kept the newer"),
    "keep_older": pgettext_lazy("decision", "Kept the older"),
    "keep_both": pgettext_lazy("decision", "Kept both"),
}
