"""A model on loopback that speaks the hosts' protocols, gives a set reply, and keeps every request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4

REPLY = "Irrigation valve 3 sticks open, so tap the solenoid."


class ToolCall(NamedTuple):
    """A reply that calls a tool."""

    name: str
    arguments: dict
    namespace: str = ""


def anthropic_events(reply):
    usage = {"input_tokens": 10, "output_tokens": 3}
    message = {"id": uuid4().hex, "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    block, delta, end = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": reply.name, "input": {}}
        delta, end = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": end}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(reply):
    item = {"type": "message", "id": "i1", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    if isinstance(reply, ToolCall):
        item = {"type": "function_call", "call_id": uuid4().hex, "name": reply.name}
        item.update(arguments=json.dumps(reply.arguments), namespace=reply.namespace or None)
    usage = {"input_tokens": 10, "output_tokens": 3, "total_tokens": 13}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    ]


def chat_events(reply):
    steps = [({"role": "assistant", "content": reply}, None), ({}, "stop")]
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": uuid4().hex, "type": "function", "function": function}
        steps = [({"role": "assistant", "tool_calls": [call]}, None), ({}, "tool_calls")]
    chunk = {"id": "c1", "object": "chat.completion.chunk", "model": "m"}
    return [{**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in steps]


def gemini_event(reply):
    part = {"functionCall": {"name": reply.name, "args": reply.arguments}} if isinstance(reply, ToolCall) else None
    candidate = {"content": {"role": "model", "parts": [part or {"text": reply}]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 10, "totalTokenCount": 13}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.partition("?")[0]
        if path.endswith(("count_tokens", "countTokens", "/api/show")):
            return self.answer("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        self.server.requests.append(json.dumps(json.loads(body), ensure_ascii=False))
        reply = self.server.reply_to(self.server.requests[-1])
        if path.endswith(":generateContent"):
            return self.answer("application/json", json.dumps(gemini_event(reply)))
        if path.endswith(":streamGenerateContent"):
            text = f"data: {json.dumps(gemini_event(reply))}\n\n"
        elif path.endswith("completions"):
            text = "".join(f"data: {json.dumps(event)}\n\n" for event in chat_events(reply)) + "data: [DONE]\n\n"
        else:
            events = anthropic_events(reply) if path.endswith("messages") else responses_events(reply)
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self.answer("text/event-stream", text)

    def answer(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.reply_to = lambda request: REPLY
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, *replies):
        """Give these replies in turn to the requests that offer tools, and the usual one from then on."""
        waiting = list(replies)
        self.reply_to = lambda request: waiting.pop(0) if waiting and json.loads(request).get("tools") else REPLY
