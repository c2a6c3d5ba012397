"""Reading transcripts into the vault, and showing what has been read."""

import os
from collections.abc import Sequence

from vaultmind.api.access import Area, operation
from vaultmind.capture import named_files, transcripts
from vaultmind.capture.transcripts import CaptureReport, Progress
from vaultmind.git.repository import NoWriteAccessError
from vaultmind.knowledge.status import Status, status_of
from vaultmind.memory.memories import confirm_late_quotes


class Capture(Area):
    @operation
    def catch_up(self, *, progress: Progress | None = None) -> CaptureReport:
        """Read whatever is new in this repository's transcripts. If there are none, no vault is created."""
        access = self._access
        if not access.has_vault and not (access.has_repository and transcripts.discover(access.repository)):
            return CaptureReport()
        vault = self._access.current()
        report = transcripts.catch_up(vault, progress)
        if report.transcripts and not vault.has_write_access:  # this process sees the turns, but none is stored
            return CaptureReport(problems=[str(NoWriteAccessError(vault.repository))])
        if report.transcripts:
            confirm_late_quotes(vault)
        self._access.refresh_views(vault)
        return report

    @operation
    def import_transcripts(
        self, paths: Sequence[str | os.PathLike[str]], *, progress: Progress | None = None
    ) -> CaptureReport:
        """Read these files, or the ones in these folders, from any project. Their turns count as this worktree's."""
        files = named_files.transcript_files(paths)
        vault = self._access.opened()
        vault.refresh()
        report = named_files.import_files(vault, files, progress)
        confirm_late_quotes(vault)
        self._access.refresh_views(vault)
        return report

    @operation
    def status(self) -> Status:
        """Catch up, and return what the vault holds and what needs attention."""
        self.catch_up()
        return status_of(self._access.existing())
