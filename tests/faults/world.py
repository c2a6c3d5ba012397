"""A developer's clone, what its vault ought to hold, and the checks that follow every fault."""

import re
from collections import Counter

from tests.support.team import Team

_MARK = re.compile(r"\b(?:turn|edit)-\d{4}\b")


class World:
    def __init__(self, root):
        self.team = Team(root)
        self.dev = self.team.clone("dev")
        self.marks = []  # a word for each turn and each edit, which exactly one record or page must hold
        self._transcript = None
        self._leave_work_half_done()
        self.code = self.state_of_the_code()

    def _leave_work_half_done(self):
        dev = self.dev
        dev.git("tag", "v1")
        (dev.path / "app.py").write_text("stashed\n")
        dev.git("stash", "-q")
        (dev.path / "staged.py").write_text("staged\n")
        dev.git("add", "staged.py")
        (dev.path / "draft.py").write_text("untracked\n")

    def state_of_the_code(self):
        refs = self.dev.git("for-each-ref")
        status = self.dev.git("--no-optional-locks", "status", "--porcelain", "--branch")
        return refs, status, (self.dev.path / ".git/index").read_bytes()

    def mark(self, kind):
        self.marks.append(f"{kind}-{len(self.marks):04}")
        return self.marks[-1]

    def talk(self, turns, *, new_session=False):
        said = [(f"We must never cache {self.mark('turn')} in memory.", "Understood.") for _ in range(turns)]
        self._transcript = self.dev.session(*said, append_to=None if new_session else self._transcript)
        return self._transcript

    def edit(self):
        """By hand, and left for the next command to commit. Every other edit adds to the page before."""
        page = f"notes/page {sum(mark.startswith('edit') for mark in self.marks) // 2}.md"
        file = self.dev.vault_dir / page
        self.dev.write(page, f"{file.read_text() if file.exists() else ''}Remember {self.mark('edit')}.\n")

    def stored_marks(self):
        """Read with plain git, from the branch."""
        grep = ("grep", "-h", "-E", "^(We must never cache|Remember)", self.dev.branch, "--", "turns", "notes", "facts")
        return Counter(_MARK.findall(self.dev.vault_git(*grep, check=False)))

    def recover(self):
        """One ordinary command has to put everything right."""
        status = self.dev.json("status")
        assert status["problems"] == []
        turns = sum(mark.startswith("turn") for mark in self.marks)
        assert status["turns"] == {"captured": turns, "pending": 0, "failed": 0}
        self.check()

    def check(self):
        dev = self.dev
        stored, expected = self.stored_marks(), Counter(self.marks)
        assert stored == expected, f"lost: {list(expected - stored)}, doubled: {list(stored - expected)}"
        rules = dev.vault_git("grep", "-h", "^We must never cache", dev.branch, "--", "constraints", check=False)
        assert sorted(_MARK.findall(rules)) == [mark for mark in self.marks if mark.startswith("turn")]
        assert dev.vault_git("--no-optional-locks", "status", "--porcelain") == ""
        assert not list(dev.vault_dir.rglob(".*.tmp"))
        for repository in (dev.path, dev.vault_dir):
            fsck = dev.run("git", "fsck", "--strict", "--no-dangling", "--no-progress", cwd=repository)
            assert fsck.stdout + fsck.stderr == ""
        assert self.state_of_the_code() == self.code
        locks = (dev.path / ".git").rglob("*.lock")
        assert [lock for lock in locks if not lock.is_relative_to(dev.path / ".git/vaultmind")] == []
