import socket
import socketserver
import ssl
import threading
from contextlib import ExitStack, contextmanager

import pytest
import trustme

from memsea.client.configuration import ServerConfig
from memsea.client.transport.api import Api
from memsea.client.transport.http import UNREACHABLE
from memsea.core.errors import InvalidInput, Unavailable

BODY = b'{"status": "ok"}'
WITH_LENGTH = b"HTTP/1.1 200 OK\r\nContent-Length: 16\r\n\r\n" + BODY


@contextmanager
def answering(reply, *, tls=None, per_connection=1):
    """A server that gives one canned reply to every request, and counts its connections."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server.connections += 1
            link = tls.wrap_socket(self.request, server_side=True) if tls else self.request
            with link:
                for _ in range(per_connection):
                    link.recv(65536)
                    link.sendall(reply)
            server.closed.set()

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.connections, server.closed = 0, threading.Event()
        server.handle_error = lambda *_: None
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def health(server):
    return server.health()


@pytest.mark.parametrize(
    "reply",
    [
        WITH_LENGTH,
        b"HTTP/1.0 200 OK\r\n\r\n" + BODY,
        b"HTTP/1.1 100 Continue\r\n\r\n" + WITH_LENGTH,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n10\r\n" + BODY + b"\r\n0\r\n\r\n",
    ],
    ids=["length", "until closed", "interim", "chunked"],
)
def test_every_framing_of_a_reply_is_read(reply):
    with answering(reply) as front:
        assert health(Api(ServerConfig(front.url, "t"))) == {"status": "ok"}


@pytest.mark.parametrize(
    "reply",
    [
        *(b"", b"SSH-2.0\r\n", WITH_LENGTH[:-3]),
        b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n",
        b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n",
    ],
    ids=["silence", "not HTTP", "cut short", "redirect", "upgrade"],
)
def test_anything_else_is_an_outage_after_which_a_write_may_have_landed(reply):
    with answering(reply) as front, pytest.raises(Unavailable) as outage:
        health(Api(ServerConfig(front.url, "t")))
    assert (outage.value.code != UNREACHABLE, front.connections) == (True, 1)


def test_a_connection_is_reused_until_the_server_closes_it():
    with answering(WITH_LENGTH, per_connection=2) as front:
        server = Api(ServerConfig(front.url, "t"))
        for _ in range(2):
            front.closed.clear()
            assert health(server) == health(server)
            front.closed.wait(10)
    assert front.connections == 2


def test_a_connection_is_reused_in_a_process_with_many_open_files():
    with ExitStack() as stack:
        try:
            for _ in range(1100):
                stack.enter_context(socket.socket())
        except OSError:
            pytest.skip("needs a higher limit on open files")
        front = stack.enter_context(answering(WITH_LENGTH, per_connection=2))
        server = Api(ServerConfig(front.url, "t"))
        assert health(server) == health(server)
    assert front.connections == 1


def test_a_private_authority_is_trusted_only_when_named(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with answering(WITH_LENGTH, tls=tls) as front:
        assert health(Api(ServerConfig(front.url, "t", str(tmp_path / "ca.pem"))))
        with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            health(Api(ServerConfig(front.url, "t")))
        with pytest.raises(InvalidInput, match="ca_file"):
            health(Api(ServerConfig(front.url, "t", str(tmp_path / "absent.pem"))))
