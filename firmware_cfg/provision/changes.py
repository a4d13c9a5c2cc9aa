"""From a plan to the changes that it needs on the board, and making them."""

import hashlib
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec

from edge.system.files import atomic_write
from firmware_cfg.provision.plan import SECRETS, Entry, Plan, without_block
from firmware_cfg.provision.record import RECORD, Record, Written


@dataclass(frozen=True)
class Change:
    action: Literal["create", "update", "remove", "keep"]
    """`keep` is for a file that would have changed, had the owner not written or edited it."""
    path: str
    entry: Entry | None = None


def find_changes(plan: Plan, written: dict[str, Written]) -> list[Change]:
    disk = Plan(plan.root)
    changes = [_towards(disk, path, entry, written.get(path)) for path, entry in plan.entries.items()]
    for path, before in written.items():
        if path not in plan.entries and (before.kind != "owned" or path in plan.dropped):
            changes.append(_taking_back(disk, path, before))
    return sorted(filter(None, changes), key=lambda change: change.path)


def apply_changes(plan: Plan, changes: list[Change], record: Record) -> None:
    """The record goes last. A run that is cut short is finished by the next, which adopts files that are right."""
    folders = set(record.folders)
    for change in changes:
        if change.entry:
            folders |= _write(plan, change.path, change.entry)
        elif change.action == "remove":
            plan.locate(change.path).unlink()
    files = {path: was for path, was in record.files.items() if was.kind == "owned" and path not in plan.dropped}
    theirs = {change.path for change in changes if change.action == "keep"}
    created = {change.path for change in changes if change.action == "create"}
    for path, entry in plan.entries.items():
        if path in theirs:
            files |= {path: record.files[path]} if path in record.files else {}
        elif entry.kind != "owned" or path in created:
            files[path] = Written(entry.kind, _digest(entry.content) if entry.kind == "generated" else "")
    if RECORD in plan.dropped:
        plan.locate(RECORD).unlink()
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):  # Only an empty one goes.
            plan.locate(folder).rmdir()
            folders.remove(folder)
    if RECORD not in plan.dropped:
        record = msgspec.structs.replace(record, files=files, folders=tuple(sorted(folders)))
        _write(plan, RECORD, Entry("owned", msgspec.json.format(msgspec.json.encode(record, order="sorted")) + b"\n"))


def write_file(file: Path, content: bytes, mode: int) -> None:
    with atomic_write(file) as draft:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(content)
        draft.chmod(mode)


def _towards(disk: Plan, path: str, entry: Entry, before: Written | None) -> Change | None:
    if entry.kind == "link":
        return None if disk.locate(path).is_symlink() else Change("create", path, entry)
    content = disk.read(path)
    if content == entry.content:
        return None
    if content is None:
        return Change("create", path, entry)
    if entry.kind == "generated" and not (before and before.digest == _digest(content)):
        return Change("keep", path)
    return Change("update", path, entry)


def _taking_back(disk: Plan, path: str, before: Written) -> Change | None:
    if before.kind == "link":
        return Change("remove", path) if disk.locate(path).is_symlink() else None
    content = disk.read(path)
    if content is None:
        return None
    if before.kind == "block" and (rest := without_block(disk.text(path)).encode(errors="surrogateescape")):
        return Change("update", path, Entry("block", rest))
    return Change("keep" if before.kind == "generated" and before.digest != _digest(content) else "remove", path)


def _write(plan: Plan, path: str, entry: Entry) -> set[str]:
    """Returns the folders that had to be made."""
    plan.root.mkdir(parents=True, exist_ok=True)
    made = {str(folder) for folder in PurePosixPath(path).parents if not (plan.root / folder).exists()}
    for folder in sorted(made):
        plan.locate(folder).mkdir()
        plan.locate(folder).chmod(0o700 if folder == SECRETS else 0o755)
    file = plan.locate(path)
    if entry.kind == "link":
        file.symlink_to(entry.content.decode())
    else:
        shared = entry.kind == "block" and file.exists()
        write_file(file.resolve(), entry.content, stat.S_IMODE(file.stat().st_mode) if shared else entry.mode)
    return made


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
