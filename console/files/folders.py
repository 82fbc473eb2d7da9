"""The folders on the server's own machine that follow a project."""

from urllib.parse import urlsplit

from django.conf import settings

from accounts.project_aliases import resolve_name
from accounts.tokens import authenticate
from console.pages import ProjectPlace
from memsea.client.account import file_of, read_binding
from memsea.client.configuration import is_loopback, load_connection
from memsea.core.errors import MemseaError
from memsea.folder.links import LinkedFolder, all_links


def links_of(place: ProjectPlace) -> list[LinkedFolder]:
    """Only for the member whose token syncs them: the paths are theirs, and no teammate's."""
    try:
        if not (links := all_links()) or not (connection := load_connection()):
            return []
        actor = authenticate(connection.token)
    except MemseaError:  # this machine's client belongs to another server
        return []
    # A copy of this server knows the token too.
    address = urlsplit(connection.url).hostname or ""
    is_here = is_loopback(address) or address in settings.ALLOWED_HOSTS
    if not is_here or actor.member_id != place.member.pk:
        return []
    outbox = file_of(connection, read_binding(connection).get("identity")).name
    own = (link for link in links if outbox in (link.outbox, *link.former_outboxes))
    return [link for link in own if _follows(link, place)]


def _follows(link: LinkedFolder, place: ProjectPlace) -> bool:
    """It may know the project by a former name."""
    return resolve_name(place.actor.namespace_id, link.project) == place.grant.stored_as
