"""What the clients send to a hook, in one shape, and how each wants to be answered."""

import os
from _json import encode_basestring_ascii, make_scanner  # `import json` alone would double the hook's time

START, PROMPT, EDIT, TURN, END = "start", "prompt", "edit", "turn", "end"

_MOMENTS = {
    "sessionstart": START,
    **dict.fromkeys(("userpromptsubmit", "beforeagent", "beforesubmitprompt"), PROMPT),
    "pretooluse": EDIT,
    **dict.fromkeys(("stop", "stopfailure", "interrupt", "afteragent"), TURN),
    "sessionend": END,
}


class _Decoding:
    """The settings that the scanner asks of a JSON decoder."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_int = parse_constant = str


class Call:
    def __init__(self, client: str, sent: bytes) -> None:
        payload, _ = make_scanner(_Decoding)(sent.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)  # type: ignore[arg-type]
        self._payload: dict[str, object] = payload
        # Cursor and Copilot also run the hooks in Claude Code's settings.
        self.client = "cursor" if "cursor_version" in payload else client
        self.transcript = self.text("transcript_path")
        is_foreign = self.transcript.endswith("/events.jsonl")
        self.moment = "" if is_foreign else _MOMENTS.get(self.text("hook_event_name").lower(), "")
        self.session = self.text("session_id") or self.text("conversation_id")
        roots = payload.get("workspace_roots")
        self.folder = self.text("cwd") or (str(roots[0]) if isinstance(roots, list) and roots else os.getcwd())
        if not os.path.isabs(self.transcript) or "\n" in self.transcript:
            self.transcript = ""

    def text(self, key: str) -> str:
        value = self._payload.get(key)
        return value if isinstance(value, str) else ""

    def edited_file(self) -> str:
        given = self._payload.get("tool_input")
        path = given.get("file_path") or given.get("notebook_path") if isinstance(given, dict) else None
        return os.path.join(self.folder, path) if isinstance(path, str) else ""

    def answer(self, context: str) -> bytes:
        quoted = encode_basestring_ascii(context)
        if self.client == "cursor":
            return f'{{"additional_context": {quoted}}}\n'.encode()
        event = encode_basestring_ascii(self.text("hook_event_name"))
        return f'{{"hookSpecificOutput": {{"hookEventName": {event}, "additionalContext": {quoted}}}}}\n'.encode()
