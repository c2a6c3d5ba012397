"""Gemini CLI's tool calls. Each is written when it is scheduled, and again with its result."""

import posixpath
import re
from collections.abc import Callable

from vaultmind.clients.calls import Call, agent_call, as_exit_code, command_call, edit_call, other_call
from vaultmind.clients.draft import Draft
from vaultmind.clients.fields import Record, as_name, as_record, as_records, as_text
from vaultmind.clients.injected import element
from vaultmind.clients.source import decode_object

_EDIT_TOOLS = ("write_file", "replace", "edit")
_AGENT_TOOLS = ("invoke_agent", "delegate_to_agent", "codebase_investigator")
_NO_STEP = ("write_todos", "ask_user", "exit_plan_mode")
_ENDED = ("success", "error", "cancelled", None)
_SHELL_TRAILER = re.compile(r"(?m)^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?|^Error: \(none\)\n?")
_IN_BACKGROUND = ("Command is running in background", "Command moved to background")
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at|\Z)", re.DOTALL)


class GeminiWork:
    """Follows one session. `need_earlier_turns` is called before anything that those turns told is used."""

    def __init__(self, need_earlier_turns: Callable[[], None]) -> None:
        self._need_earlier_turns = need_earlier_turns
        self._ended: set[str] = set()  # call ids
        self._plans: dict[str, str] = {}  # the text of each plan file, by name

    def call(self, draft: Draft, identifier: str, record: Record, cwd: str) -> None:
        name, arguments, status = as_text(record.get("name")), as_record(record.get("args")), record.get("status")
        call = None if name in _NO_STEP else draft.start(identifier, _call_of(name, arguments, cwd))
        if status not in _ENDED or identifier in self._ended:
            return
        self._ended.add(identifier)
        output, error = _response_of(record)
        if status == "cancelled" and call:
            draft.finish(call, "refused" if re.search("denied|did not allow", error) else "unfinished")
        elif status == "error" and call:
            draft.finish(call, "failed", error or output)
        elif call:
            self._succeed(draft, call, name, arguments, output)
        elif name == "exit_plan_mode":
            self._plan_answered(draft, arguments, output)
        elif status != "success":
            return
        elif name == "write_todos":
            draft.set_todo(as_records(arguments.get("todos")))
        else:
            given = as_record(decode_object(output).get("answers"))
            for number, question in enumerate(as_records(arguments.get("questions"))):
                draft.add_answer(as_text(question.get("question")), as_text(given.get(str(number))))

    def _succeed(self, draft: Draft, call: Call, name: str, arguments: Record, output: str) -> None:
        if call.kind == "run":
            _command_ended(draft, call, output)
        elif name in _AGENT_TOOLS:
            result = output.partition("Result:\n")[2] or output
            draft.finish(call)
            draft.add_report(call.subject, as_text(decode_object(result).get("response")) or result)
        elif name == "activate_skill":
            draft.finish(call)
            draft.add_instructions(element(output, "instructions"))
        else:
            draft.finish(call, "ok", output)
        if call.kind == "edit" and "plans/" in call.subject and call.subject.endswith(".md"):
            file, (old, new) = posixpath.basename(call.subject), call.replaced
            self._plans[file] = new if "content" in arguments else self._plans.get(file, "").replace(old, new, 1)

    def _plan_answered(self, draft: Draft, arguments: Record, output: str) -> None:
        """The call only names the plan, which the agent has written to a file."""
        self._need_earlier_turns()
        plan = self._plans.get(
            posixpath.basename(as_name(arguments.get("plan_filename") or arguments.get("plan_path"))), ""
        )
        if output.startswith("Plan approved"):
            draft.add_plan(plan)
        else:
            draft.add_reply(plan)
            if feedback := _PLAN_FEEDBACK.match(output):
                draft.add_typed(feedback[1])


def _call_of(name: str, arguments: Record, cwd: str) -> Call:
    if name == "run_shell_command":
        return command_call(as_text(arguments.get("command")), as_name(arguments.get("dir_path")), cwd)
    if name in _EDIT_TOOLS:
        return edit_call(arguments.get("file_path"), arguments)
    if name == "read_file":
        return Call("read", as_name(arguments.get("file_path") or arguments.get("absolute_path")))
    if name in _AGENT_TOOLS:
        return agent_call(arguments.get("agent_name"), arguments.get("prompt") or arguments.get("objective"))
    return other_call(name, arguments)


def _response_of(record: Record) -> tuple[str, str]:
    """The output and the error."""
    responses = (as_record(part.get("functionResponse")).get("response") for part in as_records(record.get("result")))
    response = as_record(next(filter(None, responses), None))
    output = as_text(response.get("output"))
    if output.startswith("<untrusted_context>"):
        output = element(output, "untrusted_context")
    return output, as_text(response.get("error"))


def _command_ended(draft: Draft, call: Call, result: str) -> None:
    """A failed command has the status `success`, and a line with its exit code. A successful one has no such line."""
    if result.startswith(_IN_BACKGROUND):
        draft.finish(call, "unfinished", result.partition("Initial output:\n")[2])
        return
    before, _, output = result.partition("Output: ")
    stated = re.findall(r"(?m)^Exit Code: (-?\d+)$", result[-1000:])
    output = _SHELL_TRAILER.sub("", output or before).strip().removeprefix("(empty)")
    draft.finish(call, "ok", output, as_exit_code(stated[-1]) if stated else 0)
