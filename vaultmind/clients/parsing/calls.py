"""A tool call while its result may still arrive, in terms that fit every client."""

import difflib
import json
import posixpath
import re
import shlex
from dataclasses import dataclass

from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text
from vaultmind.clients.parsing.injected import without_injected
from vaultmind.clients.parsing.shell import files_read, has_failed
from vaultmind.nodes.work import Step, StepKind, StepStatus, TodoItem, TodoState
from vaultmind.text.cuts import rough_cut
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import one_line, printable

_OUTPUT_SEARCHED = 16_000  # characters at each end of a result
_LONGEST_SUBJECT = 2_000
_MOST_LINES_COMPARED = 1_000
_MAIN_ARGUMENTS = ("pattern", "glob_pattern", "query", "search_term", "url", "skill", "title", "description", "name")
_PLACE_ARGUMENTS = ("path", "file_path", "filePath", "dir_path", "target_directory")
_OLD_TEXT_ARGUMENTS = ("old_string", "oldString", "oldText")
_NEW_TEXT_ARGUMENTS = ("new_string", "newString", "newText", "content", "contents", "new_source")
_TODO_STATES: dict[str, TodoState] = {"in_progress": "in_progress", "completed": "completed", "done": "completed"}
_PATCHED_FILE = lazy_regex(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
# The scanner would not know every value in these.
_CREDENTIALS_FILE = lazy_regex(
    r"(?:^|[\s/'\"])(?:\.env(?:\.(?!example|sample|template)[\w.-]+)?|\.netrc|\.npmrc|\.pypirc|\.pgpass|credentials"
    r"(?:\.json)?|id_(?:rsa|ecdsa|ed25519)|[\w.-]{1,80}\.(?:pem|key))(?:$|[\s'\";|])"
)


@dataclass(slots=True, eq=False)
class Call:
    kind: StepKind
    subject: str
    folder: str = ""  # where a command ran
    status: StepStatus = "unfinished"
    exit_code: int | None = None
    output: str = ""
    diff: str = ""  # of an edit that came as a patch
    replaced: tuple[str, str] = ("", "")  # of another edit: the text before and after

    def set_result(self, status: StepStatus, output: str, exit_code: int | None) -> None:
        """Set the result. A command that ran to its end is judged by its exit status and its output."""
        self.output = printable(without_injected(rough_cut(output, _OUTPUT_SEARCHED), may_be_cut=False)).strip("\n")
        self.status, self.exit_code = status, exit_code if self.kind == "run" else None
        if self.kind == "run" and (status == "ok" or (status == "failed" and exit_code)):
            self.status = "failed" if has_failed(self.subject, exit_code, self.output) else "ok"

    @property
    def has_result(self) -> bool:
        if self.kind == "edit" and self.status == "ok":
            return bool(self.diff or any(self.replaced))
        return self.status != "refused" and bool(self.output.strip())

    def to_steps(self, *, with_result: bool) -> list[Step]:
        """Return the call as steps: usually one, but a command that only showed files is a `read` of each."""
        subject = rough_cut(printable(self.subject).strip(), _LONGEST_SUBJECT)
        output = ""
        if self.status == "failed":
            output = self.output
        elif with_result and not _CREDENTIALS_FILE.search(subject):
            output = self._change() if self.kind == "edit" else self.output
        step = Step(self.kind, subject, self.status, self.exit_code, output)
        if self.kind != "run" or self.status != "ok":
            return [step]
        files, only_reads = files_read(subject, self.folder)
        reads = [Step("read", file) for file in files]
        return [*reads[:-1], Step("read", files[-1], output=output)] if only_reads else [*reads, step]

    def _change(self) -> str:
        """Return an edit as a diff with all its context, which the scanner needs to recognise a secret."""
        old, new = (rough_cut(text, _OUTPUT_SEARCHED).splitlines() for text in self.replaced)
        if self.diff:
            lines = self.diff.splitlines()
        elif old and max(len(old), len(new)) <= _MOST_LINES_COMPARED:
            lines = list(difflib.unified_diff(old, new, n=_MOST_LINES_COMPARED, lineterm=""))[3:]
        else:
            lines = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        return printable(rough_cut("\n".join(lines), _OUTPUT_SEARCHED))


def command_call(script: str, folder: str, cwd: str) -> Call:
    """Return the call for a shell command, with a `cd` if it ran in another folder than the session's."""
    if script and cwd and posixpath.normpath(posixpath.join(cwd, folder)) != posixpath.normpath(cwd):
        script = f"cd {shlex.quote(folder)} && {script}"
    return Call("run", script, cwd)


def edit_call(path: object, arguments: Record) -> Call:
    """Return the call for an edit. The clients' editing tools name their arguments alike."""
    changes = as_records(arguments.get("edits")) or [arguments]
    old = "\n".join(_first_text(change, _OLD_TEXT_ARGUMENTS) for change in changes)
    new = "\n".join(_first_text(change, _NEW_TEXT_ARGUMENTS) for change in changes)
    return Call("edit", as_name(path), replaced=(old, new))


def patch_calls(patch: str) -> list[Call]:
    """Return an edit for each file in a patch of the `*** Begin Patch` kind."""
    _, *parts = _PATCHED_FILE.split(patch)
    return [
        Call("edit", as_name(path), diff=body.partition("*** End Patch")[0].strip("\n"))
        for path, body in zip(parts[::2], parts[1::2], strict=True)
    ]


def other_call(name: str, arguments: object) -> Call:
    """Return the call for any other tool: its name and main argument, such as `Grep foo in src`."""
    given = as_record(arguments)
    main, place = _first_text(given, _MAIN_ARGUMENTS), _first_text(given, _PLACE_ARGUMENTS)
    if main and place:
        main = f"{main} in {place}"
    # With their names, since a name is often what marks a value as a secret.
    simple = {key: value for key, value in given.items() if isinstance(value, str | int | float)}
    main = main or place or (json.dumps(simple, ensure_ascii=False) if simple else as_text(arguments))
    return Call("call", f"{one_line(name) or 'unknown tool'} {main}")


def agent_call(kind: object, task: object) -> Call:
    """Return the call that starts a subagent."""
    return Call("call", f"Agent {as_name(kind)}".strip() + f": {as_text(task).strip()}")


def todo_item(item: Record) -> TodoItem | None:
    """Return an item of a to-do list, or None if it was cancelled."""
    text = _first_text(item, ("content", "step", "subject", "description", "text"))
    status = as_text(item.get("status")).lower().removeprefix("todo_status_")
    if not text.strip() or status in ("cancelled", "canceled", "deleted"):
        return None
    return TodoItem(printable(text), _TODO_STATES.get(status, "pending"))


def as_exit_code(value: object) -> int | None:
    written = as_name(value)
    return int(written) if re.fullmatch(r"-?[0-9]{1,10}", written) else None


def _first_text(record: Record, names: tuple[str, ...]) -> str:
    return next(filter(None, (as_text(record.get(name)) for name in names)), "")
