"""Refuses a MySQL server without TLS, before the password is sent.

Unless it verifies the certificate, MariaDB's client library goes on without the TLS that it was
told to require, and then sends the password as plain text. So the server's greeting is read first.
"""

import socket
from collections.abc import Callable
from typing import Any

from MySQLdb import OperationalError
from MySQLdb.constants import CLIENT, CR

_CLIENT_ERRORS = range(2000, 3000)
_ERROR_PACKET = b"\xff"
# In the greeting, after the server's version: a connection id, 8 random bytes and a filler.
_CAPABILITIES_AT = 13

# MySQL blocks a host that reads 100 greetings in a row and never signs in, so a server that offers
# TLS and refuses the user is not asked again.
_user_is_refused = False


def connect_encrypted(connect: Callable[[Any], Any], parameters: dict[str, Any]) -> Any:
    global _user_is_refused
    is_tcp = parameters.get("host", "localhost") != "localhost"  # that name means a Unix socket
    if is_tcp and not _user_is_refused:
        _require_tls(_offered_capabilities(parameters))
    try:
        opened = connect(parameters)
    except OperationalError as error:
        _user_is_refused = error.args[0] not in _CLIENT_ERRORS
        raise
    _user_is_refused = False
    try:
        _require_tls(opened.server_capabilities)
    except OperationalError:
        opened.close()
        raise
    return opened


def _require_tls(capabilities: int) -> None:
    if not capabilities & CLIENT.SSL:
        raise OperationalError(CR.SSL_CONNECTION_ERROR, "The server does not support SSL")


def _offered_capabilities(parameters: dict[str, Any]) -> int:
    address = parameters["host"], parameters.get("port", 3306)
    try:
        with (
            socket.create_connection(address, parameters["connect_timeout"] or None) as line,
            line.makefile("rb") as stream,
        ):
            packet = stream.read(int.from_bytes(stream.read(4)[:3], "little"))
    except (OSError, UnicodeError) as error:
        raise OperationalError(CR.CONN_HOST_ERROR, f"Cannot connect: {error}") from None
    if not packet:
        raise OperationalError(CR.SERVER_LOST, "The server closed the connection")
    if packet.startswith(_ERROR_PACKET):  # such as too many connections
        code, message = int.from_bytes(packet[1:3], "little"), packet[3:]
        raise OperationalError(code, message.decode(errors="replace"))
    return int.from_bytes(packet.partition(b"\0")[2][_CAPABILITIES_AT:][:2], "little")
