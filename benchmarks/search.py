"""Does search find what was said? Run `python -m benchmarks.search SESSIONS`.

SESSIONS holds PROJECT/SESSION.jsonl.gz for each row of `scribe/sessions.tsv`. Each project that has questions is
imported into a scratch vault of its own. Nothing is sent anywhere.

The questions in `search_questions.tsv` are model-labelled. Their answers are kept as places in a transcript, with none
of its text. `12:40-66` is a phrase: characters 40 to 66 of `line_text` for line 12. A `|` separates alternatives. A hit
answers a question if it has all the phrases of one alternative within 300 characters of the first of them, ignoring
case, spacing, backticks and asterisks.
"""

import argparse
import csv
import gzip
import json
import os
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.sandbox import enter, new_repository
from benchmarks.scribe.labels import HELD_OUT
from vaultmind import Vault
from vaultmind.search import scoring

_QUESTIONS = Path(__file__).with_name("search_questions.tsv")
_HITS = 5
_WITHIN = 300
_PLAIN = str.maketrans("’“”", '\'""', "`*")
_WEIGHTS = ("WORDS", "SESSION", "PROMPT", "WORK", "POSITION")
_FACTORS = (0, 0.5, 2)


class Question(NamedTuple):
    text: str
    any_of: list[list[str]]


class Result(NamedTuple):
    """The search for one question."""

    place: int | None  # of the first hit that answers it, from 1
    characters: int  # in all the hits
    milliseconds: float  # of processor time, with the vault already open


def line_text(line: bytes) -> str:
    """Return all the string values in a line of JSON as one plain text."""
    return _plain(" ".join(_strings(json.loads(line))))


def read_questions(sessions: Path, *, held_out: bool) -> dict[str, list[Question]]:
    """Return the questions of the tuning projects or of the held-out ones, by project."""
    questions = defaultdict(list)
    for row in csv.DictReader(_QUESTIONS.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        project = row["session"].partition("/")[0]
        if (project in HELD_OUT) == held_out:
            transcript = sessions / f"{row['session']}.jsonl.gz"
            any_of = [[_phrase(transcript, place) for place in each.split()] for each in row["answers"].split("|")]
            questions[project].append(Question(row["question"], any_of))
    return questions


def answers(text: str, question: Question) -> bool:
    text = _plain(text)
    for first, *others in question.any_of:
        for match in re.finditer(re.escape(first), text):
            around = text[max(0, match.start() - _WITHIN) : match.end() + _WITHIN]
            if all(phrase in around for phrase in others):
                return True
    return False


def measure(vault: Vault, question: Question) -> Result:
    started = time.process_time()
    hits = vault.lookup.search(question.text, limit=_HITS)
    milliseconds = (time.process_time() - started) * 1000
    place = next((place for place, hit in enumerate(hits, 1) if answers(hit.text, question)), None)
    return Result(place, sum(len(hit.text) for hit in hits), milliseconds)


def _plain(text: str) -> str:
    return re.sub(r"\s+", " ", text.translate(_PLAIN)).lower()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


@lru_cache(maxsize=1)
def _lines(transcript: Path) -> list[bytes]:
    return gzip.decompress(transcript.read_bytes()).splitlines()


def _phrase(transcript: Path, place: str) -> str:
    line, start, end = map(int, re.split("[:-]", place))
    return line_text(_lines(transcript)[line - 1])[start:end]


def _import(sessions: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as unpacked, Vault(new_repository(folder)) as vault:
        for packed in sessions.glob("*.jsonl.gz"):
            Path(unpacked, packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
        vault.capture.import_transcripts([Path(unpacked)])


def _report(name: str, results: Sequence[Result]) -> None:
    found = sum(result.place is not None for result in results)
    first = sum(result.place == 1 for result in results)
    print(
        f"{name}: {found} of {len(results)} ({found / len(results):.0%}), {first} in the first hit; "
        f"{statistics.mean(result.characters for result in results):.0f} characters and "
        f"{statistics.median(result.milliseconds for result in results):.0f} ms a search"
    )


def _vary(asked: Sequence[tuple[Vault, Question]], weights: Sequence[str]) -> None:
    for name in weights:
        for factor in _FACTORS:
            with patch.object(scoring, name, getattr(scoring, name) * factor):
                _report(f"{name} times {factor}", [measure(vault, question) for vault, question in asked])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("--semantic", action="store_true", help="search by meaning too; this may download the model")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the vaults here, for the next run to use")
    purpose = parser.add_mutually_exclusive_group()
    purpose.add_argument("--vary", action="store_true", help="also try each weight at zero, halved and doubled")
    purpose.add_argument("--held-out", action="store_true", help="measure the held-out projects; never tune on them")
    options = parser.parse_args()
    if not options.sessions.is_dir():
        parser.error(f"{options.sessions} is not a folder")

    model_settings = {"HF_HOME": str(Path.home() / ".cache/huggingface")}
    model_settings |= {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        enter(scratch / "home")
        os.environ.update(model_settings)
        asked, everything = [], []
        for project, questions in read_questions(options.sessions, held_out=options.held_out).items():
            folder = Path(options.keep or scratch, "vaults", project).resolve()
            if not folder.exists():
                _import(options.sessions / project, folder)
            vault = stack.enter_context(Vault(folder))
            if options.semantic:
                vault.lookup.enable_semantic()
            else:
                vault.lookup.disable_semantic()
            results = [measure(vault, question) for question in questions]
            _report(project, results)
            everything += results
            asked += [(vault, question) for question in questions]
        _report("All", everything)
        if options.vary:
            _vary(asked, ("MEANING",) if options.semantic else _WEIGHTS)


if __name__ == "__main__":
    main()
