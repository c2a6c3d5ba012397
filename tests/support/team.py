"""Several people, each with a HOME and a clone, around one bare remote."""

import os
import tempfile
from contextlib import contextmanager
from functools import wraps
from pathlib import Path

from tests.support.project import Project


@contextmanager
def scratch_home():
    """What the `home` fixture gives a test, for a long run outside pytest."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path, GIT_CONFIG_NOSYSTEM="1")
        Path(scratch, ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        yield Path(scratch)


class Person(Project):
    """A clone, driven through the API or the command line with its owner's HOME."""

    def __init__(self, home, name):
        super().__init__(home / "project")
        self.home, self.name = home, name

    @contextmanager
    def acting(self):
        before = os.environ["HOME"]
        os.environ["HOME"] = str(self.home)
        try:
            yield
        finally:
            os.environ["HOME"] = before

    def run(self, *command, **options):
        with self.acting():
            return super().run(*command, **options)

    def session(self, *turns, **options):
        with self.acting():
            return super().session(*turns, **options)

    def __getattr__(self, area):
        return _Area(self, area)

    def sync(self, **options):
        return self.team.sync(**{"trust": lambda teammate: True} | options)

    def add(self, text, type="fact", **options):
        return self.nodes.add(type, text, **options)

    def hand_off(self):
        return self.handoffs.sign(self.handoffs.prepare())

    def texts(self):
        return sorted(node.text for node in self.nodes.list())

    def write(self, path, content):
        file = self.vault_dir / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    @property
    def branch(self):
        return self.git("config", "vault.branch")

    @property
    def tree(self):
        return self.vault_git("rev-parse", "HEAD^{tree}")

    def holds(self, word):
        """In any git object, file or file name of the project."""
        names = "".join(map(str, self.path.rglob("*")))
        return word.lower() in (self.stored_text() + names).lower()


class _Area:
    def __init__(self, person, name):
        self._person, self._name = person, name

    def __getattr__(self, method):
        from vaultmind import Vault

        @wraps(getattr(getattr(Vault, self._name), method))
        def call(*arguments, **options):
            with self._person.acting(), Vault(self._person.path) as vault:
                return getattr(getattr(vault, self._name), method)(*arguments, **options)

        return call


class Team:
    def __init__(self, root, mode="plain", *init_options):
        self.root, self.mode = root, mode
        self.seed = Project.create(root / "seed", *init_options)
        self.seed.git("clone", "-q", "--bare", ".", root / "origin.git")
        self.origin = Project(root / "origin.git")
        self.people = []

    def clone(self, name, *options):
        person = Person(self.root / name, name)
        person.path.mkdir(parents=True)
        (person.home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.com\n")
        person.git("clone", "-q", *options, f"file://{self.origin.path}", ".")
        return person

    def join(self, name, *options):
        person = self.clone(name, *options)
        if self.mode == "sealed" and self.people:
            self.people[0].team.add_member(person.team.public_key(), name)
            self.people[0].sync()
        person.sync(remote="origin", mode=self.mode)
        self.people.append(person)
        return person

    def settle(self, limit=6):
        """Sync everyone until a whole round pushes nothing."""
        for _ in range(limit):
            reports = [person.sync() for person in self.people]
            assert not [refusal for report in reports for refusal in report.refused]
            if not any(report.pushed for report in reports):
                assert len({person.tree for person in self.people}) == 1
                return
        raise AssertionError("the clones never went quiet")

    def refs(self):
        return self.origin.git("for-each-ref")

    def history(self):
        """Everything that a new clone of the remote could read."""
        objects = self.origin.git("rev-list", "--objects", "--all", "--no-object-names")
        return (self.refs() + self.origin.git("cat-file", "--batch", stdin=objects)).lower()
