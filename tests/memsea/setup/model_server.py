"""A model on loopback, in four vendors' dialects. It calls `remember` once, then stops."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SAVED_TEXT = "The model saved this card"
ARGUMENTS = {"body": SAVED_TEXT}


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = re.split("[/:]", self.path.partition("?")[0])[-1]
        if route not in _DIALECTS:
            self.send_error(404)
            return
        text = json.dumps(request, ensure_ascii=False)
        self.server.requests.append(text)
        tool = None if SAVED_TEXT in text else re.search(r'"name": "(\w*remember)"', text)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _DIALECTS[route](tool and tool[1]):
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"{name}data: {data}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(tool):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{tool}", "role": "assistant", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"}
    if tool:
        block = {"type": "tool_use", "id": "call_1", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}
    yield {"type": "message_start", "message": message | {"type": "message", "model": "mock"}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = {"stop_reason": "tool_use" if tool else "end_turn"}
    yield {"type": "message_delta", "delta": reason, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(tool):
    content = [{"type": "output_text", "text": "Done"}]
    item = {"type": "message", "role": "assistant", "content": content}
    if tool:
        item = {"type": "function_call", "call_id": "call_1", "namespace": "mcp__memsea"}
        item |= {"name": tool, "arguments": json.dumps(ARGUMENTS)}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "response_1"}}


def _chat_completions(tool):
    delta = {"content": "Done"}
    if tool:
        function = {"name": tool, "arguments": json.dumps(ARGUMENTS)}
        delta = {"tool_calls": [{"index": 0, "id": "call_1", "function": function}]}
    reason = "tool_calls" if tool else "stop"
    yield {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    yield "[DONE]"


def _gemini(tool):
    part = {"functionCall": {"name": tool, "args": ARGUMENTS}} if tool else {"text": "Done"}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_DIALECTS = {
    "messages": _anthropic,
    "responses": _openai_responses,
    "completions": _chat_completions,
    "streamGenerateContent": _gemini,
}
