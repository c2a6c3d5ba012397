"""The public Python API, which every front door uses. Its submodules are private."""

from importlib import import_module
from typing import TYPE_CHECKING

from vaultmind.api.vault import Vault
from vaultmind.model.errors import FormatError, NotFoundError, StaleEditError, UsageError, VaultError
from vaultmind.model.node import Node

if TYPE_CHECKING:
    from vaultmind.api.conflicts import Conflict
    from vaultmind.api.keys import NewKey
    from vaultmind.api.scribe import RedoPlan, ScribeOffer, ScribeReport
    from vaultmind.api.team import Resumed
    from vaultmind.api.vaults import VaultEntry, VaultHit
    from vaultmind.api.worker import Worker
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
    from vaultmind.team.preview import Preview
    from vaultmind.team.provenance.reasons import Why
    from vaultmind.team.sync import SyncReport
    from vaultmind.team.trust import Teammate
    from vaultmind.upkeep.doctor.finding import Finding
    from vaultmind.upkeep.keys import Key, KeyRefusedError
    from vaultmind.upkeep.review.cards import Detail
    from vaultmind.upkeep.review.history import Change
    from vaultmind.upkeep.review.listing import Listing, Overview, Timeline
    from vaultmind.upkeep.scribe_status import ScribeStatus
    from vaultmind.upkeep.setup.job import SetupReport
    from vaultmind.upkeep.status import Status

# Each of these is imported when it is first asked for, so that commands start fast.
_HOMES = {
    "Agent": "model.agent",
    "Brief": "handoff.brief.shapes",
    "CaptureReport": "pipeline.capture",
    "Change": "upkeep.review.history",
    "CodeCommit": "store.code_history",
    "Conflict": "api.conflicts",
    "Detail": "upkeep.review.cards",
    "Edge": "index.graph",
    "Finding": "upkeep.doctor.finding",
    "Forgetting": "team.forgetting",
    "Graph": "index.graph",
    "Handoff": "handoff.reading",
    "HandoffDraft": "handoff.package",
    "HandoffEntry": "handoff.reading",
    "Hit": "index.search",
    "Key": "upkeep.keys",
    "KeyRefusedError": "upkeep.keys",
    "Listing": "upkeep.review.listing",
    "Member": "team.members",
    "Message": "pipeline.messages",
    "NewKey": "api.keys",
    "NoRepositoryError": "store.repository",
    "Overview": "upkeep.review.listing",
    "Preview": "team.preview",
    "RedoPlan": "api.scribe",
    "Resumed": "api.team",
    "ScribeOffer": "api.scribe",
    "ScribeReport": "api.scribe",
    "ScribeStatus": "upkeep.scribe_status",
    "SecretFoundError": "handoff.package",
    "SetupReport": "upkeep.setup.job",
    "SignatureError": "store.verifying",
    "Status": "upkeep.status",
    "SyncReport": "team.sync",
    "Task": "pipeline.tasks.task",
    "Teammate": "team.trust",
    "Timeline": "upkeep.review.listing",
    "VaultEntry": "api.vaults",
    "VaultHit": "api.vaults",
    "Why": "team.provenance.reasons",
    "Worker": "api.worker",
    "Written": "pipeline.memories",
}

__all__ = [
    "Agent",
    "Brief",
    "CaptureReport",
    "Change",
    "CodeCommit",
    "Conflict",
    "Detail",
    "Edge",
    "Finding",
    "Forgetting",
    "FormatError",
    "Graph",
    "Handoff",
    "HandoffDraft",
    "HandoffEntry",
    "Hit",
    "Key",
    "KeyRefusedError",
    "Listing",
    "Member",
    "Message",
    "NewKey",
    "NoRepositoryError",
    "Node",
    "NotFoundError",
    "Overview",
    "Preview",
    "RedoPlan",
    "Resumed",
    "ScribeOffer",
    "ScribeReport",
    "ScribeStatus",
    "SecretFoundError",
    "SetupReport",
    "SignatureError",
    "StaleEditError",
    "Status",
    "SyncReport",
    "Task",
    "Teammate",
    "Timeline",
    "UsageError",
    "Vault",
    "VaultEntry",
    "VaultError",
    "VaultHit",
    "Why",
    "Worker",
    "Written",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"vaultmind.{_HOMES[name]}"), name)
