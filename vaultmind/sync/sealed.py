"""Encrypted sync: each clone's remote branch holds only age files, under a name that does not identify the clone."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from vaultmind.errors import NotFoundError, VaultError
from vaultmind.git import tags
from vaultmind.git.command import GitError
from vaultmind.git.commits import Draft, author_lines
from vaultmind.git.history import describe_objects, is_ancestor
from vaultmind.git.objects import OBJECT_ID, read_object
from vaultmind.nodes.identity import digest
from vaultmind.sync import wrapper
from vaultmind.sync.branches import HEADS, SEALED_MESSAGE, clone_of, remote_ref, vault_branches
from vaultmind.sync.channel import Channel, FetchedBranch
from vaultmind.sync.keyring import Keyring, TamperedError, WrongKeyError, own_identity
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.roots import ROOT_AUTHOR, ROOT_TIME

_KEYRING, _MANIFEST = "keyring.age", "manifest.age"
_MAX_FILE_BYTES = 1_000_000_000
_NAME = lazy_regex(r"[\w./-]{1,200}", re.ASCII)


@dataclass(frozen=True)
class Manifest:
    """The list of a sealed branch's encrypted files."""

    clone: str
    packs: dict[str, str]  # commit to the file that brings history up to it, oldest first
    handoffs: dict[str, tuple[str, str]]  # name to tag and file
    parts: dict[str, list[str]] = field(default_factory=dict)  # name to the files before that one, if it was split

    @property
    def tip(self) -> str:
        return list(self.packs)[-1]


@dataclass(frozen=True)
class _OpenedBranch:
    commit: str
    keyring: Keyring
    manifest: Manifest


@dataclass
class SealedChannel(Channel):
    """A channel that encrypts what it pushes and decrypts what it fetches."""

    locked: list[str] = field(default_factory=list)  # branches that are not sealed for this person

    @property
    def own_ref(self) -> str:
        name = digest("sealed", str(own_identity()), clone_of(self.own_branch))
        return remote_ref(self.listed, self.own_branch, f"sealed-{name}")

    @property
    def other_branches(self) -> list[str]:
        return [ref for ref in vault_branches(self.listed, self.own_branch, "sealed") if ref != self.own_ref]

    def fetch_changed(self, ours: str) -> list[FetchedBranch]:
        fetched = []
        for ref, opened in self._fetch_and_open(self._changed(vault_branches(self.listed, self.own_branch, "sealed"))):
            try:
                self._unpack_history(opened, ours)
            except TamperedError as error:
                self.refuse(ref, str(error))
            else:
                fetched.append(FetchedBranch(ref, opened.manifest.clone, opened.manifest.tip, opened.keyring))
        return fetched

    def publish(self, tip: str, keyring: Keyring | None) -> bool:
        """Push the encrypted history and shared hand-offs. Returns whether the branch moved."""
        assert keyring
        git = self.quarantine.git
        local = tags.handoff_refs(git)
        shared = {name: git.resolve(local[name]) for name in self.state.shared if name in local}
        last = self._push_to_extend(tip, keyring, set(shared))
        manifest = last.manifest if last else Manifest(clone_of(self.own_branch), {}, {})
        files = {} if last and last.keyring == keyring else {_KEYRING: keyring.wrapped()}

        def sealed_packs(of: str, without: list[str]) -> list[str]:
            made = wrapper.packs_of(self.quarantine, of, without)
            sealed = {f"packs/{os.urandom(8).hex()}.age": keyring.seal(pack) for pack in made}
            files.update(sealed)
            return list(sealed)

        if tip not in manifest.packs:
            entries = wrapper.entries_for(tip, sealed_packs(tip, list(manifest.packs)[-1:]))
            manifest = replace(manifest, packs=manifest.packs | entries)
        for name in shared.keys() - manifest.handoffs.keys():
            *earlier, file = sealed_packs(shared[name], [f"{tip}^{{tree}}"])
            handoffs, parts = {name: (shared[name], file)}, {name: earlier} if earlier else {}
            manifest = replace(manifest, handoffs=manifest.handoffs | handoffs, parts=manifest.parts | parts)
        if not files:
            return False
        files[_MANIFEST] = keyring.seal(json.dumps(asdict(manifest)).encode())
        files[wrapper.VERCEL_FILE] = wrapper.NO_DEPLOYMENT
        parents = [last.commit] if last else []
        draft = Draft(parents, author_lines(ROOT_AUTHOR, ROOT_TIME), wrapper.SKIP_BUILDS + SEALED_MESSAGE, files)
        commit = wrapper.write_for_host(self.repository, git, draft, parents)
        self._keep_copy(self.own_ref, commit)
        self.remote.push({self.own_ref: commit}, self.listed)
        self.state.seen[self.own_ref] = commit
        return True

    def handoffs(self) -> list[str]:
        return [name for opened in self._open_every_branch() for name in opened.manifest.handoffs]

    def fetch_handoff(self, name: str, ours: str) -> str:
        for opened in self._open_every_branch():
            if name in opened.manifest.handoffs:
                tag, file = opened.manifest.handoffs[name]
                try:
                    self._unpack_history(opened, ours)
                    for part in (*opened.manifest.parts.get(name, ()), file):
                        self._unpack(opened, part)
                except TamperedError as error:
                    raise VaultError(f"{name} cannot be used, because {error}; ask for a new hand-off.") from error
                return tag
        raise NotFoundError(
            f"{self.remote.shown} has no hand-off {name} that your key opens; "
            "ask for `git vault handoff --share`, and to be added with `git vault members add`."
        )

    def _open_every_branch(self) -> Iterator[_OpenedBranch]:
        return (opened for _, opened in self._fetch_and_open(vault_branches(self.listed, self.own_branch, "sealed")))

    def _fetch_and_open(self, wanted: dict[str, str]) -> Iterator[tuple[str, _OpenedBranch]]:
        for ref, commit in self._fetch(wanted).items():
            try:
                yield ref, self._open(commit)
            except WrongKeyError:
                self.locked.append(ref.removeprefix(HEADS))
            except TamperedError as error:
                self.refuse(ref, str(error))

    def _open(self, commit: str) -> _OpenedBranch:
        keyring = Keyring.unwrap(self._read(commit, _KEYRING))
        try:
            fields = json.loads(keyring.open(self._read(commit, _MANIFEST)))
            handoffs = {name: (tag, file) for name, (tag, file) in fields["handoffs"].items()}
            parts = {name: list(files) for name, files in fields.get("parts", {}).items()}
            manifest = Manifest(fields["clone"], dict(fields["packs"]), handoffs, parts)
            entries = [*manifest.packs.items(), *handoffs.values()]
            names = [manifest.clone, manifest.tip, *handoffs, *(file for _, file in entries)]
            names += [file for files in parts.values() for file in files]
            if all(map(_NAME.fullmatch, names)) and all(OBJECT_ID.fullmatch(oid) for oid, _ in entries):
                return _OpenedBranch(commit, keyring, manifest)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise TamperedError("its manifest cannot be read")

    def _read(self, commit: str, file: str) -> bytes:
        [(blob, kind, size)] = describe_objects(self.quarantine.git, [f"{commit}:{file}"])
        if kind != "blob" or size > _MAX_FILE_BYTES:
            raise TamperedError(f"{file} is missing from it, or too large")
        return read_object(self.quarantine.git, blob) or b""

    def _unpack_history(self, opened: _OpenedBranch, ours: str) -> None:
        for file in wrapper.files_needed(self.quarantine.git, opened.manifest.packs, ours):
            self._unpack(opened, file)

    def _unpack(self, opened: _OpenedBranch, file: str) -> None:
        try:
            self.quarantine.unpack(opened.keyring.open(self._read(opened.commit, file)))
        except GitError as error:
            raise TamperedError("a pack in it is damaged or out of place") from error

    def _push_to_extend(self, tip: str, keyring: Keyring, shared: set[str]) -> _OpenedBranch | None:
        """Return our last push, or None if it must be replaced for its old history, old key or withdrawn hand-off."""
        if not (commit := self._last_push()):
            return None
        try:
            last = self._open(commit)
        except (TamperedError, WrongKeyError):
            return None
        is_current = last.keyring.master == keyring.master and last.manifest.handoffs.keys() <= shared
        is_ours = last.manifest.clone == clone_of(self.own_branch)
        return last if is_current and is_ours and is_ancestor(self.quarantine.git, last.manifest.tip, tip) else None
