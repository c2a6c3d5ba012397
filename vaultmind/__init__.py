"""Git-native memory and hand-off for coding agents.

The names below are the whole public API, which `docs/api.md` describes. Every submodule is private.
Each name is imported on first use, because the hooks and all commands run this file.
"""

_PUBLIC_NAMES = {
    "api.evaluation": ("EvalPlan",),
    "api.keys": ("NewKey",),
    "api.scribe": ("RedoPlan", "ScribeReport"),
    "api.vault": ("Vault",),
    "api.vaults": ("VaultEntry",),
    "capture.model_scribe.offers": ("ScribeOffer",),
    "capture.model_scribe.status": ("ScribeStatus",),
    "capture.transcripts": ("CaptureReport",),
    "errors": ("FormatError", "NotFoundError", "StaleEditError", "UsageError", "VaultError"),
    "forget.run": ("Forgetting",),
    "git.code_history": ("CodeCommit",),
    "git.repository": ("NoRepositoryError", "Worktree"),
    "handoff.brief.page": ("Brief", "BriefItem"),
    "handoff.code": ("Patch", "UnpushedCommits"),
    "handoff.drift": ("Drift",),
    "handoff.launching": ("Launch",),
    "handoff.package": ("HandoffDraft", "SecretFoundError"),
    "handoff.sessions": ("SessionSummary",),
    "handoff.signed": ("Handoff", "HandoffEntry"),
    "install.doctor": ("Finding",),
    "install.job": ("SetupReport",),
    "install.schedule": ("ScheduleStatus",),
    "knowledge.answers": ("Answer", "Summary"),
    "knowledge.backfill": ("BackfillPlan", "BackfillReport", "Destination"),
    "knowledge.citations": ("Point",),
    "knowledge.duplicates": ("Duplicates", "Merge"),
    "knowledge.evaluator": ("EvalReport", "Score"),
    "knowledge.lessons.sync": ("LessonSync",),
    "knowledge.lint": ("Flaw", "LintReport"),
    "knowledge.refinement": ("Refinement",),
    "knowledge.status": ("Status", "TurnCounts", "Vitals", "WatcherState"),
    "memory.history": ("Change", "FieldChange"),
    "memory.keys": ("Key", "KeyRefusedError"),
    "memory.memories": ("Written",),
    "memory.messages": ("Message",),
    "memory.quotes": ("Quote",),
    "nodes.agent": ("Agent",),
    "nodes.merge_conflicts": ("Hunk",),
    "nodes.node": ("Node",),
    "nodes.spend": ("Cap", "Spend"),
    "nodes.task": ("Task",),
    "nodes.work": ("Step", "TodoItem"),
    "provenance.reasons": ("Prompt", "Reason", "Why"),
    "review.cards": ("Card", "Detail", "Excerpt", "Neighbour"),
    "review.conflicts": ("Conflict",),
    "review.listing": ("Listing", "Overview", "Timeline", "TimelineEntry"),
    "review.rules": ("Rule", "RuleMention"),
    "search.graph": ("Edge", "Graph"),
    "search.query": ("VaultHit",),
    "search.ranking": ("Hit",),
    "secrets": ("SecretHit", "SecretSpan", "scan_for_secrets"),
    "sync.channel": ("Refusal",),
    "sync.members": ("Member",),
    "sync.report": ("News", "SyncPreview", "SyncReport"),
    "sync.resume": ("Resumed",),
    "sync.trust": ("Teammate",),
    "vault.signers": ("SignatureError",),
}

TYPE_CHECKING = False  # importing `typing` would slow the hooks down
if TYPE_CHECKING:  # the same names, for type checkers and editors; a test compares the two lists
    from vaultmind.api.evaluation import EvalPlan as EvalPlan
    from vaultmind.api.keys import NewKey as NewKey
    from vaultmind.api.scribe import RedoPlan as RedoPlan
    from vaultmind.api.scribe import ScribeReport as ScribeReport
    from vaultmind.api.vault import Vault as Vault
    from vaultmind.api.vaults import VaultEntry as VaultEntry
    from vaultmind.capture.model_scribe.offers import ScribeOffer as ScribeOffer
    from vaultmind.capture.model_scribe.status import ScribeStatus as ScribeStatus
    from vaultmind.capture.transcripts import CaptureReport as CaptureReport
    from vaultmind.errors import FormatError as FormatError
    from vaultmind.errors import NotFoundError as NotFoundError
    from vaultmind.errors import StaleEditError as StaleEditError
    from vaultmind.errors import UsageError as UsageError
    from vaultmind.errors import VaultError as VaultError
    from vaultmind.forget.run import Forgetting as Forgetting
    from vaultmind.git.code_history import CodeCommit as CodeCommit
    from vaultmind.git.repository import NoRepositoryError as NoRepositoryError
    from vaultmind.git.repository import Worktree as Worktree
    from vaultmind.handoff.brief.page import Brief as Brief
    from vaultmind.handoff.brief.page import BriefItem as BriefItem
    from vaultmind.handoff.code import Patch as Patch
    from vaultmind.handoff.code import UnpushedCommits as UnpushedCommits
    from vaultmind.handoff.drift import Drift as Drift
    from vaultmind.handoff.launching import Launch as Launch
    from vaultmind.handoff.package import HandoffDraft as HandoffDraft
    from vaultmind.handoff.package import SecretFoundError as SecretFoundError
    from vaultmind.handoff.sessions import SessionSummary as SessionSummary
    from vaultmind.handoff.signed import Handoff as Handoff
    from vaultmind.handoff.signed import HandoffEntry as HandoffEntry
    from vaultmind.install.doctor import Finding as Finding
    from vaultmind.install.job import SetupReport as SetupReport
    from vaultmind.install.schedule import ScheduleStatus as ScheduleStatus
    from vaultmind.knowledge.answers import Answer as Answer
    from vaultmind.knowledge.answers import Summary as Summary
    from vaultmind.knowledge.backfill import BackfillPlan as BackfillPlan
    from vaultmind.knowledge.backfill import BackfillReport as BackfillReport
    from vaultmind.knowledge.backfill import Destination as Destination
    from vaultmind.knowledge.citations import Point as Point
    from vaultmind.knowledge.duplicates import Duplicates as Duplicates
    from vaultmind.knowledge.duplicates import Merge as Merge
    from vaultmind.knowledge.evaluator import EvalReport as EvalReport
    from vaultmind.knowledge.evaluator import Score as Score
    from vaultmind.knowledge.lessons.sync import LessonSync as LessonSync
    from vaultmind.knowledge.lint import Flaw as Flaw
    from vaultmind.knowledge.lint import LintReport as LintReport
    from vaultmind.knowledge.refinement import Refinement as Refinement
    from vaultmind.knowledge.status import Status as Status
    from vaultmind.knowledge.status import TurnCounts as TurnCounts
    from vaultmind.knowledge.status import Vitals as Vitals
    from vaultmind.knowledge.status import WatcherState as WatcherState
    from vaultmind.memory.history import Change as Change
    from vaultmind.memory.history import FieldChange as FieldChange
    from vaultmind.memory.keys import Key as Key
    from vaultmind.memory.keys import KeyRefusedError as KeyRefusedError
    from vaultmind.memory.memories import Written as Written
    from vaultmind.memory.messages import Message as Message
    from vaultmind.memory.quotes import Quote as Quote
    from vaultmind.nodes.agent import Agent as Agent
    from vaultmind.nodes.merge_conflicts import Hunk as Hunk
    from vaultmind.nodes.node import Node as Node
    from vaultmind.nodes.spend import Cap as Cap
    from vaultmind.nodes.spend import Spend as Spend
    from vaultmind.nodes.task import Task as Task
    from vaultmind.nodes.work import Step as Step
    from vaultmind.nodes.work import TodoItem as TodoItem
    from vaultmind.provenance.reasons import Prompt as Prompt
    from vaultmind.provenance.reasons import Reason as Reason
    from vaultmind.provenance.reasons import Why as Why
    from vaultmind.review.cards import Card as Card
    from vaultmind.review.cards import Detail as Detail
    from vaultmind.review.cards import Excerpt as Excerpt
    from vaultmind.review.cards import Neighbour as Neighbour
    from vaultmind.review.conflicts import Conflict as Conflict
    from vaultmind.review.listing import Listing as Listing
    from vaultmind.review.listing import Overview as Overview
    from vaultmind.review.listing import Timeline as Timeline
    from vaultmind.review.listing import TimelineEntry as TimelineEntry
    from vaultmind.review.rules import Rule as Rule
    from vaultmind.review.rules import RuleMention as RuleMention
    from vaultmind.search.graph import Edge as Edge
    from vaultmind.search.graph import Graph as Graph
    from vaultmind.search.query import VaultHit as VaultHit
    from vaultmind.search.ranking import Hit as Hit
    from vaultmind.secrets import SecretHit as SecretHit
    from vaultmind.secrets import SecretSpan as SecretSpan
    from vaultmind.secrets import scan_for_secrets as scan_for_secrets
    from vaultmind.sync.channel import Refusal as Refusal
    from vaultmind.sync.members import Member as Member
    from vaultmind.sync.report import News as News
    from vaultmind.sync.report import SyncPreview as SyncPreview
    from vaultmind.sync.report import SyncReport as SyncReport
    from vaultmind.sync.resume import Resumed as Resumed
    from vaultmind.sync.trust import Teammate as Teammate
    from vaultmind.vault.signers import SignatureError as SignatureError
else:
    __all__ = sorted(name for names in _PUBLIC_NAMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _PUBLIC_NAMES.items():
            if name in names:
                from importlib import import_module

                return getattr(import_module(f"vaultmind.{module}"), name)
        raise AttributeError(f"module 'vaultmind' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
