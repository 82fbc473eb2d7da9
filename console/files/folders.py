"""The folders on the server's own machine that follow a project."""

from urllib.parse import urlsplit

from django.conf import settings

from accounts.project_aliases import resolve_name
from accounts.tokens import authenticate
from console.pages import ProjectContext
from memsea.client.account import read_token_record
from memsea.client.configuration import is_loopback, load_config
from memsea.client.store import files
from memsea.core.errors import MemseaError
from memsea.folder.links import LinkedFolder, all_links


def linked_folders(ctx: ProjectContext) -> list[LinkedFolder]:
    """The project's linked folders, shown only to the member whose token syncs them."""
    try:
        if not (links := all_links()) or not (config := load_config()):
            return []
        actor = authenticate(config.token)
    except MemseaError:  # this machine's client belongs to another server
        return []
    # A copy of this server knows the token too.
    address = urlsplit(config.url).hostname or ""
    is_here = is_loopback(address) or address in settings.ALLOWED_HOSTS
    if not is_here or actor.member_id != ctx.member.pk:
        return []
    outbox = files.database(config, read_token_record(config).get("identity")).name
    own = (link for link in links if outbox in (link.outbox, *link.former_outboxes))
    # A folder may be linked by a former name.
    namespace_id, project = ctx.actor.namespace_id, ctx.grant.stored_as
    return [link for link in own if resolve_name(namespace_id, link.project) == project]
