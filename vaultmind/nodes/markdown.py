"""Reading and writing a node as a Markdown file with YAML front matter. Reading also accepts what editors save."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from vaultmind.errors import FormatError
from vaultmind.nodes.kinds import LINK_KINDS, NODE_TYPES, STATUSES, TYPE_OF_FOLDER
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import printable, shorten
from vaultmind.text.times import EPOCH, format_time, parse_time

MAX_FILE_BYTES = 5_000_000
TITLE_LENGTH = 80
_TEXT_KEYS = ("author", "edited_by", "client", "session", "quote", "speaker", "summary", "scribe")
_LIST_KEYS = ("entities", "files", "tags", "flags")
_OTHER_KEYS = ("id", "type", "title", "status", "state", "created", "updated", "turn", "importance", "confidence")
KNOWN_KEYS = frozenset((*_TEXT_KEYS, *_LIST_KEYS, *_OTHER_KEYS, *LINK_KINDS, "superseded_by"))
_TASK_KEYS = ("priority", "assignee", "done_when", "progress")  # those in `extra` that people type
_NULLS = ("", "~", "null", "Null", "NULL")
_MAX_DEPTH = 20
_BARE_KEY = lazy_regex(r"[A-Za-z_][\w-]*")
_SAFE_BARE = lazy_regex(r"[\w+.][\w+./:-]*(?<!:)|-\d[\d.]*|~")
_STRAY_FIELD = lazy_regex(r"[-\s]*(?:id|type|title|status): ", re.IGNORECASE)
_NEEDS_ESCAPE = lazy_regex("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Bare(str):
    """A YAML scalar without quotes. It is written back without them, since to Obsidian `true` is not `"true"`."""

    __slots__ = ()


def fields_of(node: Node) -> dict[str, Any]:
    """Return the node's front matter, in order, with empty keys left out."""
    fields = {
        "id": node.id,
        "type": Bare(node.type),
        "title": node.title,
        "status": Bare(node.status),
        "state": Bare(node.state),
        "superseded_by": wikilink(node.superseded_by),
        "created": Bare(format_time(node.created)) if node.created != EPOCH else "",
        "updated": Bare(format_time(node.updated)) if node.updated else "",
        "author": node.author,
        "edited_by": node.edited_by,
        "client": node.client,
        "session": node.session,
        "turn": wikilink(node.turn),
        "quote": node.quote,
        "speaker": Bare(node.speaker),
        "importance": node.importance,
        "confidence": node.confidence,
        "summary": node.summary,
        **{key: getattr(node, key) for key in _LIST_KEYS},
        "scribe": node.scribe,
        **{kind: [wikilink(target) for target in node.links.get(kind, ())] for kind in LINK_KINDS},
    }
    return {key: value for key, value in fields.items() if value} | dict(node.extra)


def render(node: Node) -> str:
    return dump_front_matter(fields_of(node), node.text)


def wikilink(identifier: str) -> str:
    return f"[[{identifier}]]" if identifier else ""


def decode(content: bytes, path: str) -> str:
    """Return a Markdown file's text, with LF line ends and no byte order mark."""
    if len(content) > MAX_FILE_BYTES:
        raise FormatError(f"{path} is over {MAX_FILE_BYTES // 1_000_000} MB; split it.")
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError as error:
        raise FormatError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str, path: str) -> Node:
    """Return the node in a file's text, or raise FormatError."""
    try:
        fields, body = load_front_matter(printable(text))
        return node_from(fields, body, path)
    except FormatError as error:
        raise FormatError(f"{path} cannot be read, because {error}; mend the file.") from error


def node_from(fields: dict[str, Any], body: str, path: str) -> Node:
    """Return the node with this front matter and body. Its id is the file's stem, whatever the front matter says."""
    known: dict[str, Any] = {}
    for spelling, value in fields.items():
        if (key := _key(spelling)) in KNOWN_KEYS and known.setdefault(key, value) != value:
            raise FormatError(f"its {key} is given twice")
    text = {key: _text(value) for key, value in known.items()}
    file = PurePosixPath(path)
    node_type = _choice("type", text, tuple(NODE_TYPES), TYPE_OF_FOLDER.get(file.parts[0], "note"))
    return Node(
        id=file.stem,
        path=path,
        type=node_type,
        title=text.get("title") or (file.stem if node_type == "note" else shorten(body, TITLE_LENGTH)),
        text=body,
        created=_time("created", text) or EPOCH,
        updated=_time("updated", text),
        status=_choice("status", text, STATUSES, "active"),
        state=re.sub(r"[ _]", "-", text.get("state", "").lower()) or NODE_TYPES[node_type].first_state,
        turn=next(iter(_targets(known.get("turn"))), ""),
        superseded_by=next(iter(_targets(known.get("superseded_by"))), ""),
        importance=_rating("importance", text),
        confidence=_rating("confidence", text),
        links={kind: targets for kind in LINK_KINDS if (targets := _targets(known.get(kind)))},
        extra=_extra(fields, node_type),
        **{key: text.get(key, "") for key in _TEXT_KEYS},  # type: ignore[arg-type]
        **{key: _items(known.get(key)) for key in _LIST_KEYS},  # type: ignore[arg-type]
    )


def _extra(fields: dict[str, Any], node_type: str) -> dict[str, Any]:
    """Return the other keys as written, but with the standard spelling of `brief` and of a task's own keys."""
    extra = {}
    for key, value in fields.items():
        if _key(key) == "brief" and (placement := _text(value).strip().lower()) in ("pin", "drop"):
            extra["brief"] = value if value == placement else placement
        elif node_type == "task" and _key(key) in _TASK_KEYS and _key(key) not in fields:
            extra[_key(key)] = value
        elif _key(key) not in KNOWN_KEYS:
            extra[key] = value
    return extra


def _key(spelling: str) -> str:
    return spelling.strip().lower().replace("-", "_").replace(" ", "_")


def _scalars(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {_text(item)}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _scalars(item)]
    is_null = value is None or (isinstance(value, Bare) and value in _NULLS)
    return [] if is_null else [printable(str(value))]


def _text(value: Any) -> str:
    return ", ".join(_scalars(value))


def _items(value: Any) -> tuple[str, ...]:
    items = _text(value).split(",") if isinstance(value, str) else _scalars(value)
    return tuple(dict.fromkeys(item.strip() for item in items if item.strip()))


def _targets(value: Any) -> tuple[str, ...]:
    """Return the ids in wikilinks, quoted or not, with or without a folder, heading or alias."""
    links = [
        link
        for leaf in _scalars(value)
        for link in re.findall(r"\[\[([^\[\]]+)\]\]", leaf) or [leaf.removeprefix("[[").removesuffix("]]")]
    ]
    stems = (re.split(r"[|#]", link)[0].rsplit("/", 1)[-1].strip().removesuffix(".md") for link in links)
    return tuple(dict.fromkeys(stem for stem in stems if stem))


def _choice(key: str, text: dict[str, str], choices: tuple[str, ...], default: str) -> str:
    value = text.get(key, "").strip().lower() or default
    if value not in choices:
        raise FormatError(f"its {key} is not one of {', '.join(choices)}")
    return value


def _time(key: str, text: dict[str, str]) -> Any:
    moment = parse_time(text.get(key, ""))
    if moment is None and text.get(key):
        raise FormatError(f"its {key} is not a date like 2026-12-25 or 2026-12-25T09:30:00Z")
    return moment


def _rating(key: str, text: dict[str, str]) -> int:
    value = text.get(key, "").strip().removesuffix(".0") or "0"
    if value not in tuple("012345"):
        raise FormatError(f"its {key} is not a number from 1 to 5")
    return int(value)


# Front matter. Strings stay strings: YAML 1.1 would turn `no` into False and `0123456` into 42798.


def dump_front_matter(fields: Mapping[str, Any], body: str) -> str:
    lines = ["---"]
    for key, value in fields.items():
        name = key if _BARE_KEY.fullmatch(key) else _inline_yaml(str(key))
        if isinstance(value, list | tuple) and value:
            lines += [f"{name}:", *(f"  - {_inline_yaml(item)}" for item in value)]
        else:
            lines.append(f"{name}: {_inline_yaml(value)}")
    return "\n".join([*lines, "---", "", body]).rstrip("\n") + "\n"


def load_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter's fields and the body. A file with no front matter is all body."""
    import frontmatter
    import yaml

    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    handler = _handler()
    if not handler.detect(text.lstrip()):
        return {}, text.strip()
    try:
        fields, body = frontmatter.parse(text, handler=handler)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" near line {mark.line + 1}" if mark else ""
        raise FormatError(f"its front matter is not valid YAML{where}") from error
    if not fields and _STRAY_FIELD.match(body):  # else a rejected node would come back as an active one
        raise FormatError("its front matter does not stand between two lines of `---`")
    return fields, body


def _inline_yaml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_inline_yaml(key)}: {_inline_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline_yaml, value)) + "]"
    if isinstance(value, Bare) and _SAFE_BARE.fullmatch(value):
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


@cache
def _handler() -> Any:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

    class StringsHandler(YAMLHandler):
        def load(self, fm: str, **_: object) -> Any:
            return _build(yaml.parse(fm, Loader=loader))

    return StringsHandler()


def _build(events: Any) -> dict[str, Any]:
    """Build the fields from parser events, so that deep nesting and aliases are refused before they are expanded."""
    import yaml

    open_items: list[list[Any]] = [[]]
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            open_items[-1].append(event.value if event.style else Bare(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            open_items.append([])
            if len(open_items) > _MAX_DEPTH:
                raise FormatError(f"its front matter is nested more than {_MAX_DEPTH} deep")
        elif isinstance(event, yaml.CollectionEndEvent):
            items = open_items.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            open_items[-1].append(_mapping(items) if is_mapping else items)
        elif isinstance(event, yaml.AliasEvent):
            raise FormatError("its front matter uses a YAML alias (quote the value that starts with *)")
    fields = open_items[0][0] if open_items[0] else {}
    if not isinstance(fields, dict):
        raise FormatError("its front matter is not a list of `key: value` lines")
    return fields


def _mapping(items: list[Any]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(map(str, items[::2]), items[1::2], strict=True):
        if mapping.setdefault(key, value) != value:
            raise FormatError("its front matter gives one key two values")
    return mapping
