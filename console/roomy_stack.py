"""Keeps a page's deep template calls from straddling two chunks of Python's frame stack.

CPython maps a new 16 KB chunk whenever a call crosses the end of one, and unmaps it on return. A
list of cards can do that thousands of times, at twice the cost. One outsize frame makes Python
take a chunk large enough for everything that is called from it.
"""

from django.http import HttpRequest, HttpResponse

from console.middleware import Handler

# Just over 128 KB, which gets a chunk of 256 KB.
_FRAME_SLOTS = 17_000


def make_room(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        return get_response(request)

    middleware.__code__ = middleware.__code__.replace(co_stacksize=_FRAME_SLOTS)
    return middleware
