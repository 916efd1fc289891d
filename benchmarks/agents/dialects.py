"""The four wire formats in which the agents ask for a model's answer."""

import json
import math
import time
import uuid
from collections.abc import Iterator
from typing import Any

from .replies import Answer, Cause, Refuse, Run, Say, Use

Json = dict[str, Any]
Events = Iterator[tuple[str, Json]]
Failure = tuple[int, Json, dict[str, str]]
TOKENS_IN, TOKENS_OUT = 2000, 100
_TOO_MANY = "210000 tokens > 200000"


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _text(reply: Answer) -> str:
    return reply.text if isinstance(reply, Say) else reply.remark


def _wait(refusal: Refuse) -> int:
    return max(1, math.ceil(refusal.resets - time.time()))


class Messages:
    """Anthropic's /v1/messages."""

    def shell(self, run: Run, request: str) -> Use:
        more = {"description": run.remark} | ({"run_in_background": True} if run.background else {})
        return Use("Bash", {"command": run.command, **more}, run.remark)

    def events(self, reply: Say | Use, request: Json) -> Events:
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        head = {"id": _id("msg"), "type": "message", "role": "assistant", "content": []}
        yield "message_start", {"message": head | {"model": request["model"], "usage": usage}}
        blocks: list[tuple[Json, Json]] = []
        if text := _text(reply):
            blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": text}))
        if isinstance(reply, Use):
            call = {"type": "tool_use", "id": _id("toolu"), "name": reply.tool, "input": {}}
            arguments = json.dumps(reply.arguments)
            blocks.append((call, {"type": "input_json_delta", "partial_json": arguments}))
        for index, (block, delta) in enumerate(blocks):
            yield "content_block_start", {"index": index, "content_block": block}
            yield "content_block_delta", {"index": index, "delta": delta}
            yield "content_block_stop", {"index": index}
        reason = "tool_use" if isinstance(reply, Use) else "end_turn"
        yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
        yield "message_stop", {}

    def failure(self, refusal: Refuse) -> Failure:
        status, kind, message = {
            Cause.LIMIT: (429, "rate_limit_error", "This request would exceed your rate limit."),
            Cause.LOGIN: (401, "authentication_error", "OAuth token has expired."),
            Cause.CREDIT: (400, "invalid_request_error", "Your credit balance is too low."),
            Cause.SERVER: (500, "api_error", "Internal server error"),
            Cause.OVERLOAD: (529, "overloaded_error", "Overloaded"),
            Cause.FULL: (400, "invalid_request_error", f"prompt is too long: {_TOO_MANY} maximum"),
        }[refusal.cause]
        headers = {}
        if refusal.cause is Cause.LIMIT:
            headers = {
                "retry-after": str(_wait(refusal)),
                "anthropic-ratelimit-unified-status": "rejected",
                "anthropic-ratelimit-unified-reset": str(math.ceil(refusal.resets)),
                "anthropic-ratelimit-unified-representative-claim": "five_hour",
            }
        return status, {"type": "error", "error": {"type": kind, "message": message}}, headers


class Chat:
    """OpenAI's /v1/chat/completions."""

    def shell(self, run: Run, request: str) -> Use:
        if '"name":"run_shell_command"' in request:  # Qwen Code has Gemini CLI's tools
            return Generate().shell(run, request)
        command = f"nohup {run.command} >/dev/null 2>&1 &" if run.background else run.command
        return Use("bash", {"command": command, "description": run.remark}, run.remark)

    def events(self, reply: Say | Use, request: Json) -> Events:
        head = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 0, "model": "mock"}
        delta: Json = {"role": "assistant", "content": _text(reply)}
        if isinstance(reply, Use):
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
            delta["tool_calls"] = [call]
        yield "", head | {"choices": [{"index": 0, "delta": delta}]}
        reason = "tool_calls" if isinstance(reply, Use) else "stop"
        last = {"index": 0, "delta": {}, "finish_reason": reason}
        usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
        yield "", head | {"choices": [last], "usage": usage}

    def whole(self, reply: Answer) -> Json:
        message = {"role": "assistant", "content": _text(reply)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {"id": _id("chat"), "object": "chat.completion", "choices": [choice]}

    def failure(self, refusal: Refuse) -> Failure:
        status, code, message = {
            Cause.LIMIT: (429, "rate_limit_exceeded", "Rate limit reached for requests."),
            Cause.LOGIN: (401, "invalid_api_key", "Incorrect API key provided: dummy."),
            Cause.CREDIT: (429, "insufficient_quota", "You exceeded your current quota."),
            Cause.SERVER: (500, "server_error", "The server had an error."),
            Cause.OVERLOAD: (503, "server_error", "The service is unavailable."),
            Cause.FULL: (400, "context_length_exceeded", "Your input exceeds the context window."),
        }[refusal.cause]
        headers = {"retry-after": str(_wait(refusal))} if refusal.cause is Cause.LIMIT else {}
        return status, {"error": {"type": code, "code": code, "message": message}}, headers


class Responses(Chat):
    """OpenAI's /v1/responses."""

    def shell(self, run: Run, request: str) -> Use:
        more = {"login": False, "yield_time_ms": 1000 if run.background else 30_000}
        return Use("exec_command", {"cmd": run.command, **more}, run.remark)

    def events(self, reply: Say | Use, request: Json) -> Events:
        response = {"id": _id("resp")}
        yield "response.created", {"response": response}
        items: list[Json] = []
        if text := _text(reply):
            content = [{"type": "output_text", "text": text}]
            message = {"type": "message", "id": _id("msg"), "role": "assistant"}
            items.append(message | {"content": content})
        if isinstance(reply, Use):
            call = {"type": "function_call", "call_id": _id("call"), "name": reply.tool}
            if reply.tool.startswith("mcp__"):
                call["namespace"], _, call["name"] = reply.tool.rpartition("__")
            items.append(call | {"arguments": json.dumps(reply.arguments)})
        for index, item in enumerate(items):
            yield "response.output_item.done", {"output_index": index, "item": item}
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
        yield "response.completed", {"response": response | {"output": items, "usage": usage}}

    def failure(self, refusal: Refuse) -> Failure:
        if refusal.cause is not Cause.LIMIT:
            return super().failure(refusal)
        error = {"type": "usage_limit_reached", "plan_type": "plus"}
        return 429, {"error": error | {"resets_at": math.ceil(refusal.resets)}}, {}


class Generate:
    """Google's :streamGenerateContent."""

    def shell(self, run: Run, request: str) -> Use:
        more = {"description": run.remark, "is_background": run.background}
        return Use("run_shell_command", {"command": run.command, **more}, run.remark)

    def events(self, reply: Say | Use, request: Json) -> Events:
        parts: list[Json] = [{"text": text}] if (text := _text(reply)) else []
        if isinstance(reply, Use):
            parts.append({"functionCall": {"name": reply.tool, "args": reply.arguments}})
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
        yield "", {"candidates": [candidate], "usageMetadata": usage}

    def failure(self, refusal: Refuse) -> Failure:
        status, name, message = {
            Cause.LIMIT: (429, "RESOURCE_EXHAUSTED", "You have exhausted your daily quota."),
            Cause.LOGIN: (
                401,
                "UNAUTHENTICATED",
                "Request had invalid authentication credentials.",
            ),
            Cause.CREDIT: (429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
            Cause.SERVER: (500, "INTERNAL", "An internal error has occurred."),
            Cause.OVERLOAD: (503, "UNAVAILABLE", "The model is overloaded."),
            Cause.FULL: (
                400,
                "INVALID_ARGUMENT",
                "The input token count (1100000) exceeds the maximum number of tokens allowed.",
            ),
        }[refusal.cause]
        error: Json = {"code": status, "status": name, "message": message}
        if refusal.cause is Cause.LIMIT:
            violation = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}
            kind = "type.googleapis.com/google.rpc.QuotaFailure"
            error["details"] = [{"@type": kind, "violations": [violation]}]
        return status, {"error": error}, {}


Dialect = Messages | Chat | Generate
BY_PATH: dict[str, Dialect] = {
    "/messages": Messages(),
    "/chat/completions": Chat(),
    "/responses": Responses(),
    ":streamGenerateContent": Generate(),
}
