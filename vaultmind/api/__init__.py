"""The public Python API, which every front door uses. Its submodules are private."""

from importlib import import_module
from typing import TYPE_CHECKING

from vaultmind.api.vault import Vault
from vaultmind.model.errors import FormatError, NotFoundError, StaleEditError, UsageError, VaultError
from vaultmind.model.node import Node

if TYPE_CHECKING:
    from vaultmind.api.conflicts import Conflict
    from vaultmind.api.evaluation import EvalPlan
    from vaultmind.api.keys import NewKey
    from vaultmind.api.scribe import RedoPlan, ScribeOffer, ScribeReport
    from vaultmind.api.team import Resumed
    from vaultmind.api.vaults import VaultEntry, VaultHit
    from vaultmind.handoff.brief.shapes import Brief
    from vaultmind.handoff.package import HandoffDraft, SecretFoundError
    from vaultmind.handoff.reading import Handoff, HandoffEntry
    from vaultmind.index.graph import Edge, Graph
    from vaultmind.index.search import Hit
    from vaultmind.model.agent import Agent
    from vaultmind.pipeline.capture import CaptureReport
    from vaultmind.pipeline.memories import Written
    from vaultmind.pipeline.messages import Message
    from vaultmind.pipeline.tasks.task import Task
    from vaultmind.store.code_history import CodeCommit
    from vaultmind.store.repository import NoRepositoryError
    from vaultmind.store.verifying import SignatureError
    from vaultmind.team.forgetting import Forgetting
    from vaultmind.team.members import Member
    from vaultmind.team.preview import SyncPreview
    from vaultmind.team.provenance.reasons import Why
    from vaultmind.team.sync import SyncReport
    from vaultmind.team.trust import Teammate
    from vaultmind.upkeep.asking.answer import Answer
    from vaultmind.upkeep.asking.citing import Point
    from vaultmind.upkeep.asking.summary import Summary
    from vaultmind.upkeep.backfill import BackfillPlan, BackfillReport
    from vaultmind.upkeep.doctor.finding import Finding
    from vaultmind.upkeep.evaluation.evaluate import EvalReport
    from vaultmind.upkeep.evaluation.refine import Refinement
    from vaultmind.upkeep.health.dedupe import Duplicates
    from vaultmind.upkeep.health.lint import Flaw, LintReport
    from vaultmind.upkeep.health.overview import Vitals
    from vaultmind.upkeep.keys import Key, KeyRefusedError
    from vaultmind.upkeep.lessons.sync import LessonSync
    from vaultmind.upkeep.schedule.job import ScheduleStatus
    from vaultmind.upkeep.scribe_status import ScribeStatus
    from vaultmind.upkeep.setup.job import SetupReport
    from vaultmind.upkeep.status import Status

# Each of these is imported when it is first asked for, so that commands start fast.
_HOMES = {
    "Agent": "model.agent",
    "Answer": "upkeep.asking.answer",
    "BackfillPlan": "upkeep.backfill",
    "BackfillReport": "upkeep.backfill",
    "Brief": "handoff.brief.shapes",
    "CaptureReport": "pipeline.capture",
    "CodeCommit": "store.code_history",
    "Conflict": "api.conflicts",
    "Duplicates": "upkeep.health.dedupe",
    "Edge": "index.graph",
    "EvalPlan": "api.evaluation",
    "EvalReport": "upkeep.evaluation.evaluate",
    "Finding": "upkeep.doctor.finding",
    "Flaw": "upkeep.health.lint",
    "Forgetting": "team.forgetting",
    "Graph": "index.graph",
    "Handoff": "handoff.reading",
    "HandoffDraft": "handoff.package",
    "HandoffEntry": "handoff.reading",
    "Hit": "index.search",
    "Key": "upkeep.keys",
    "KeyRefusedError": "upkeep.keys",
    "LessonSync": "upkeep.lessons.sync",
    "LintReport": "upkeep.health.lint",
    "Member": "team.members",
    "Message": "pipeline.messages",
    "NewKey": "api.keys",
    "NoRepositoryError": "store.repository",
    "Point": "upkeep.asking.citing",
    "SyncPreview": "team.preview",
    "RedoPlan": "api.scribe",
    "Refinement": "upkeep.evaluation.refine",
    "Resumed": "api.team",
    "ScheduleStatus": "upkeep.schedule.job",
    "ScribeOffer": "api.scribe",
    "ScribeReport": "api.scribe",
    "ScribeStatus": "upkeep.scribe_status",
    "SecretFoundError": "handoff.package",
    "SetupReport": "upkeep.setup.job",
    "SignatureError": "store.verifying",
    "Status": "upkeep.status",
    "Summary": "upkeep.asking.summary",
    "SyncReport": "team.sync",
    "Task": "pipeline.tasks.task",
    "Teammate": "team.trust",
    "VaultEntry": "api.vaults",
    "VaultHit": "api.vaults",
    "Vitals": "upkeep.health.overview",
    "Why": "team.provenance.reasons",
    "Written": "pipeline.memories",
}

__all__ = [
    "Agent",
    "Answer",
    "BackfillPlan",
    "BackfillReport",
    "Brief",
    "CaptureReport",
    "CodeCommit",
    "Conflict",
    "Duplicates",
    "Edge",
    "EvalPlan",
    "EvalReport",
    "Finding",
    "Flaw",
    "Forgetting",
    "FormatError",
    "Graph",
    "Handoff",
    "HandoffDraft",
    "HandoffEntry",
    "Hit",
    "Key",
    "KeyRefusedError",
    "LessonSync",
    "LintReport",
    "Member",
    "Message",
    "NewKey",
    "NoRepositoryError",
    "Node",
    "NotFoundError",
    "Point",
    "RedoPlan",
    "Refinement",
    "Resumed",
    "ScheduleStatus",
    "ScribeOffer",
    "ScribeReport",
    "ScribeStatus",
    "SecretFoundError",
    "SetupReport",
    "SignatureError",
    "StaleEditError",
    "Status",
    "Summary",
    "SyncPreview",
    "SyncReport",
    "Task",
    "Teammate",
    "UsageError",
    "Vault",
    "VaultEntry",
    "VaultError",
    "VaultHit",
    "Vitals",
    "Why",
    "Written",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"vaultmind.{_HOMES[name]}"), name)
