"""Any server with OpenAI's Chat Completions route, such as llama.cpp, Ollama, vLLM or OpenAI's own."""

import os
from typing import Any

import httpx2

from vaultmind.llm.backends import Call, Reply, cut_off, refused, tokens
from vaultmind.llm.backends.http import client_for, find_key, host_of, key_cure, not_a_model, rejection, unreachable
from vaultmind.llm.failures import SetupError

_OPENAI_HOST = "api.openai.com"
_UNUSABLE = {"content_filter": refused, "length": cut_off}


def complete(call: Call) -> Reply:
    settings = call.settings
    url = settings.url or os.environ.get("OPENAI_BASE_URL", "")
    if not url or not call.model:
        raise SetupError("No server or no model is named", "set vault.openai.url and vault.openai.smallModel")
    host = host_of(settings, url)
    # The key in the environment is not for a server that only our own setting names.
    variable = "OPENAI_API_KEY" if host == _OPENAI_HOST or not settings.url else ""
    key = find_key(settings, variable)
    try:
        with client_for(url) as client:
            response = client.post(
                f"{url.rstrip('/')}/chat/completions",
                json=_request(call, host),
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=settings.timeout,
            )
    except httpx2.ReadTimeout:
        raise call.timed_out() from None
    except httpx2.HTTPError:
        raise unreachable(host) from None
    if not response.is_success:
        raise rejection(response, host, key=key, cure=key_cure(settings, variable))
    try:
        return _reply(response.json())
    except (ValueError, LookupError, TypeError, AttributeError):
        raise not_a_model(host) from None


def _request(call: Call, host: str) -> dict[str, Any]:
    task = call.task
    return {
        "model": call.model,
        "messages": [{"role": "system", "content": task.prompt.text}, {"role": "user", "content": call.text}],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": task.prompt.name, "strict": True, "schema": task.schema},
        },
        # OpenAI has renamed this field, and not every other server has followed.
        "max_completion_tokens" if host == _OPENAI_HOST else "max_tokens": task.max_output_tokens,
    }


def _reply(body: Any) -> Reply:
    choice, usage = body["choices"][0], body.get("usage")
    failure = refused if choice["message"].get("refusal") else _UNUSABLE.get(choice.get("finish_reason"))
    text = str(choice["message"].get("content") or "")
    return Reply(
        text, tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens"), failure() if failure else None
    )
