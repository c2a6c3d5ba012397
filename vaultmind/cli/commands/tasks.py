"""Commands for the tasks and messages that people and agents share."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultmind.cli.options import Json, NodeId, NodeIds, new_app, open_vault, text_or_stdin
from vaultmind.cli.output import say, say_json, styled, warn
from vaultmind.memory.messages import EVERYONE
from vaultmind.nodes.kinds import OPEN_STATES, TASK_STATES
from vaultmind.nodes.task import PRIORITIES
from vaultmind.text.plain import one_line
from vaultmind.text.times import display_time

if TYPE_CHECKING:
    from vaultmind import Message, Task

app = new_app()
task_app = new_app("Add, list and close tasks.\n\nWith no subcommand, list the open ones.")
message_app = new_app(
    "Send and read messages between people and agents.\n\nWith no subcommand, list yours that are not acknowledged."
)
app.add_typer(task_app, name="task")
app.add_typer(message_app, name="message")

_DESCRIPTION = typer.Option(metavar="TEXT", help="The details.")
_STATE = typer.Option("--state", metavar="STATE", help=f"{', '.join(TASK_STATES)}.")
_PRIORITY = typer.Option("--priority", metavar="PRIORITY", help=f"{', '.join(PRIORITIES)}.")
_ASSIGNEE = typer.Option(metavar="NAME", help="A person or an agent.")
_DONE_WHEN = typer.Option(metavar="TEXT", help="A later turn or commit that reports this closes the task.")


@task_app.callback(invoke_without_command=True)
def task(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_tasks(json=json)


@task_app.command("list")
def list_tasks(
    state: Annotated[
        list[str] | None, typer.Option("--state", metavar="STATE", help="Only this state. May be repeated.")
    ] = None,
    assignee: Annotated[str, _ASSIGNEE] = "",
    all: Annotated[bool, typer.Option("--all", "-a", help="Done ones too.")] = False,
    json: Json = False,
) -> None:
    """List tasks: those under way first, then by priority."""
    tasks = open_vault().tasks.list(states=state or (() if all else OPEN_STATES), assignee=assignee)
    if json:
        say_json(tasks)
        return
    for each in tasks:
        _say_task(each)
    if not tasks:
        warn("No tasks. `git vault task add TITLE` makes one, and --all shows those that are done.")


@task_app.command("add")
def add_task(
    title: Annotated[list[str], typer.Argument(metavar="TITLE...", help="What is to be done.")],
    description: Annotated[str, _DESCRIPTION] = "",
    state: Annotated[str, _STATE] = "todo",
    priority: Annotated[str, _PRIORITY] = "normal",
    assignee: Annotated[str, _ASSIGNEE] = "",
    done_when: Annotated[str, _DONE_WHEN] = "",
    json: Json = False,
) -> None:
    """Add a task."""
    added = open_vault().tasks.create(
        " ".join(title), description=description, state=state, priority=priority, assignee=assignee, done_when=done_when
    )
    _say_task(added, json=json)


@task_app.command("update")
def update_task(
    id: NodeId,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="What is to be done.")] = None,
    description: Annotated[str | None, _DESCRIPTION] = None,
    state: Annotated[str | None, _STATE] = None,
    priority: Annotated[str | None, _PRIORITY] = None,
    assignee: Annotated[str | None, _ASSIGNEE] = None,
    done_when: Annotated[str | None, _DONE_WHEN] = None,
    progress: Annotated[str | None, typer.Option(metavar="TEXT", help="How far it is, or what blocks it.")] = None,
    json: Json = False,
) -> None:
    """Change a task. An empty value clears a field."""
    updated = open_vault().tasks.update(
        id,
        title=title,
        description=description,
        state=state,
        priority=priority,
        assignee=assignee,
        done_when=done_when,
        progress=progress,
    )
    _say_task(updated, json=json)


@task_app.command("done")
def close_tasks(ids: NodeIds, json: Json = False) -> None:
    """Mark tasks as done.

    If one id is wrong, nothing changes. --json prints an object for one id, and an array for several.
    """
    tasks = open_vault().tasks.mark_done(ids)
    if json:
        say_json(tasks if len(ids) > 1 else tasks[0])
        return
    for each in tasks:
        _say_task(each)


@task_app.command("show")
def show_task(id: NodeId, json: Json = False) -> None:
    """Print a task, with the evidence that closed it."""
    found = open_vault().tasks.get(id)
    _say_task(found, json=json)
    if json:
        return
    details = {
        "Done when": found.done_when,
        "Progress": found.progress,
        "Closed by": found.closed_by,
        "Evidence": found.evidence,
    }
    for label, text in details.items():
        if text:
            say(styled(f"{label}:", "bold"), one_line(text))
    if found.description:
        say(f"\n{found.description}")


def _say_task(task: "Task", *, json: bool = False) -> None:
    if json:
        say_json(task)
        return
    marks = ["" if task.priority == "normal" else task.priority, task.assignee and f"@{one_line(task.assignee)}"]
    remarks = (styled(mark, "dim") for mark in marks if mark)
    say(styled(task.short_id, "yellow"), styled(f"{task.state:<11}", "cyan"), task.title, *remarks)


@message_app.callback(invoke_without_command=True)
def message(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_messages(json=json)


@message_app.command("send")
def send_message(
    text: Annotated[list[str], typer.Argument(metavar="TEXT...", help="The message, or - to read it from stdin.")],
    to: Annotated[str, typer.Option(metavar="NAME", help="An agent, a git user name, or PERSON/AGENT.")] = EVERYONE,
    json: Json = False,
) -> None:
    """Leave a message. It reaches other clones with `git vault sync`."""
    messages = open_vault().messages
    sent = messages.send(text_or_stdin(text), to=to)
    if warning := messages.address_warning(sent):
        warn(warning)
    if json:
        say_json(sent)
    else:
        say(styled(sent.short_id, "yellow"), f"Sent to {sent.to}.")


@message_app.command("list")
def list_messages(
    all: Annotated[bool, typer.Option("--all", "-a", help="Acknowledged ones too.")] = False,
    sent: Annotated[bool, typer.Option("--sent", help="Those that you sent, with who has read them.")] = False,
    json: Json = False,
) -> None:
    """List your messages, without marking them as read."""
    messages = open_vault().messages
    found = messages.sent() if sent else messages.inbox(states=() if all else ("unread", "read"))
    _say_messages(found, json=json, with_receipts=sent)


@message_app.command("read")
def read_messages(json: Json = False) -> None:
    """Print your unread messages, and mark them as read."""
    messages = open_vault().messages
    _say_messages(messages.mark(*(unread.id for unread in messages.inbox())), json=json)


@message_app.command("ack")
def acknowledge_messages(ids: NodeIds, json: Json = False) -> None:
    """Acknowledge messages: say that you have acted on them."""
    _say_messages(open_vault().messages.mark(*ids, acknowledge=True), json=json)


def _say_messages(messages: "list[Message]", *, json: bool, with_receipts: bool = False) -> None:
    if json:
        say_json(messages)
        return
    for each in messages:
        receipts = (f"{'acknowledged' if by in each.acknowledged_by else 'read'} by {by}" for by in each.read_by)
        state = (", ".join(receipts) or "unread") if with_receipts else each.state
        heading = one_line(f"{each.sender} to {each.to}")
        say(styled(each.short_id, "yellow"), heading, styled(f"{display_time(each.created)}, {state}", "dim"))
        for line in each.text.splitlines():
            say("   ", line)
    if not messages:
        warn("No messages.")
