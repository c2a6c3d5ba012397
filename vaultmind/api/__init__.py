"""The public Python API, which every front door uses. Its submodules are private.

The imports below are the one list of its names. Those under TYPE_CHECKING are carried out when the name is first
asked for, so that commands start fast.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from vaultmind.api.vault import Vault as Vault
from vaultmind.model.errors import FormatError as FormatError
from vaultmind.model.errors import NotFoundError as NotFoundError
from vaultmind.model.errors import StaleEditError as StaleEditError
from vaultmind.model.errors import UsageError as UsageError
from vaultmind.model.errors import VaultError as VaultError
from vaultmind.model.node import Node as Node

if TYPE_CHECKING:
    from vaultmind.api.conflicts import Conflict as Conflict
    from vaultmind.api.evaluation import EvalPlan as EvalPlan
    from vaultmind.api.keys import NewKey as NewKey
    from vaultmind.api.scribe import RedoPlan as RedoPlan
    from vaultmind.api.scribe import ScribeOffer as ScribeOffer
    from vaultmind.api.scribe import ScribeReport as ScribeReport
    from vaultmind.api.team import Resumed as Resumed
    from vaultmind.api.vaults import VaultEntry as VaultEntry
    from vaultmind.api.vaults import VaultHit as VaultHit
    from vaultmind.handoff.brief.page import Brief as Brief
    from vaultmind.handoff.brief.page import BriefItem as BriefItem
    from vaultmind.handoff.commits import UnpushedCommits as UnpushedCommits
    from vaultmind.handoff.package import HandoffDraft as HandoffDraft
    from vaultmind.handoff.package import SecretFoundError as SecretFoundError
    from vaultmind.handoff.patch import Patch as Patch
    from vaultmind.handoff.reading import Handoff as Handoff
    from vaultmind.handoff.reading import HandoffEntry as HandoffEntry
    from vaultmind.handoff.sessions import SessionSummary as SessionSummary
    from vaultmind.index.graph import Edge as Edge
    from vaultmind.index.graph import Graph as Graph
    from vaultmind.index.search import Hit as Hit
    from vaultmind.model.agent import Agent as Agent
    from vaultmind.model.merge_conflicts import Hunk as Hunk
    from vaultmind.model.spend import Cap as Cap
    from vaultmind.model.spend import Spend as Spend
    from vaultmind.pipeline.capture import CaptureReport as CaptureReport
    from vaultmind.pipeline.memories import Written as Written
    from vaultmind.pipeline.messages import Message as Message
    from vaultmind.pipeline.tasks.task import Task as Task
    from vaultmind.secrets import SecretHit as SecretHit
    from vaultmind.secrets import SecretSpan as SecretSpan
    from vaultmind.secrets import scan_for_secrets as scan_for_secrets
    from vaultmind.store.code_history import CodeCommit as CodeCommit
    from vaultmind.store.repository import NoRepositoryError as NoRepositoryError
    from vaultmind.store.repository import Worktree as Worktree
    from vaultmind.store.verifying import SignatureError as SignatureError
    from vaultmind.team.channel import Refusal as Refusal
    from vaultmind.team.forgetting import Forgetting as Forgetting
    from vaultmind.team.members import Member as Member
    from vaultmind.team.news import News as News
    from vaultmind.team.preview import SyncPreview as SyncPreview
    from vaultmind.team.provenance.reasons import Prompt as Prompt
    from vaultmind.team.provenance.reasons import Reason as Reason
    from vaultmind.team.provenance.reasons import Why as Why
    from vaultmind.team.resuming import Drift as Drift
    from vaultmind.team.sync import SyncReport as SyncReport
    from vaultmind.team.trust import Teammate as Teammate
    from vaultmind.upkeep.asking.answer import Answer as Answer
    from vaultmind.upkeep.asking.citing import Point as Point
    from vaultmind.upkeep.asking.summary import Summary as Summary
    from vaultmind.upkeep.backfill import BackfillPlan as BackfillPlan
    from vaultmind.upkeep.backfill import BackfillReport as BackfillReport
    from vaultmind.upkeep.backfill import Destination as Destination
    from vaultmind.upkeep.doctor.finding import Finding as Finding
    from vaultmind.upkeep.evaluation.evaluate import EvalReport as EvalReport
    from vaultmind.upkeep.evaluation.evaluate import Score as Score
    from vaultmind.upkeep.evaluation.refine import Refinement as Refinement
    from vaultmind.upkeep.health.dedupe import Duplicates as Duplicates
    from vaultmind.upkeep.health.dedupe import Merge as Merge
    from vaultmind.upkeep.health.lint import Flaw as Flaw
    from vaultmind.upkeep.health.lint import LintReport as LintReport
    from vaultmind.upkeep.health.overview import Vitals as Vitals
    from vaultmind.upkeep.health.overview import WatcherState as WatcherState
    from vaultmind.upkeep.keys import Key as Key
    from vaultmind.upkeep.keys import KeyRefusedError as KeyRefusedError
    from vaultmind.upkeep.lessons.sync import LessonSync as LessonSync
    from vaultmind.upkeep.schedule.job import ScheduleStatus as ScheduleStatus
    from vaultmind.upkeep.scribe_status import ScribeStatus as ScribeStatus
    from vaultmind.upkeep.setup.job import SetupReport as SetupReport
    from vaultmind.upkeep.status import Status as Status
    from vaultmind.upkeep.status import TurnCounts as TurnCounts
else:  # hidden from type checkers, which would accept any name

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return sorted(_homes())
        if name.startswith("_") or name not in _homes():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_homes()[name]), name)


@cache
def _homes() -> dict[str, str]:
    """The module of each name that this file imports as itself."""
    import ast
    from pathlib import Path

    imports = (node for node in ast.walk(ast.parse(Path(__file__).read_bytes())) if isinstance(node, ast.ImportFrom))
    return {alias.name: node.module for node in imports for alias in node.names if alias.asname and node.module}
