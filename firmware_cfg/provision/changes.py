"""Comparing a plan with the files on the board, and writing the differences."""

import hashlib
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec

from edge.system.files import atomic_write
from firmware_cfg.provision.plan import PRIVATE_MODE, SECRETS_DIR, Plan, PlannedFile, remove_block
from firmware_cfg.provision.record import RECORD_FILE, ProvisionRecord, RecordedFile


@dataclass(frozen=True)
class FileChange:
    """What provisioning does to one file."""

    action: Literal["create", "update", "remove", "keep"]
    """`keep` is for a file that would have changed, had the owner not written or edited it."""
    path: str
    file: PlannedFile | None = None
    """What to write, for `create` and `update`."""


def find_changes(plan: Plan, recorded: dict[str, RecordedFile]) -> list[FileChange]:
    """List the changes that bring the board to the plan, given the files that earlier runs wrote."""
    disk = Plan(plan.root)  # An empty plan reads every file from the disk.
    changes = [_find_write(disk, path, file, recorded.get(path)) for path, file in plan.files.items()]
    for path, previous in recorded.items():
        if path not in plan.files and (previous.kind != "owned" or path in plan.to_delete):
            changes.append(_find_removal(disk, path, previous))
    return sorted(filter(None, changes), key=lambda change: change.path)


def apply_changes(plan: Plan, changes: list[FileChange], record: ProvisionRecord) -> None:
    """Make the changes, and then update the record.

    If a run is interrupted, the next one finishes it, and adopts the files that are already right.
    """
    folders = set(record.folders)
    for change in changes:
        if change.file:
            folders |= _write_planned(plan, change.path, change.file)
        elif change.action == "remove":
            plan.locate(change.path).unlink()
    if RECORD_FILE in plan.to_delete:
        plan.locate(RECORD_FILE).unlink()
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):  # Only an empty folder can be removed.
            plan.locate(folder).rmdir()
            folders.remove(folder)
    if RECORD_FILE not in plan.to_delete:
        files = _record_files(plan, changes, record.files)
        record = msgspec.structs.replace(record, files=files, folders=tuple(sorted(folders)))
        content = msgspec.json.format(msgspec.json.encode(record, order="sorted")) + b"\n"
        _write_planned(plan, RECORD_FILE, PlannedFile("owned", content))


def write_file(path: Path, content: bytes, mode: int) -> None:
    """Write a file atomically. Nobody else can read it until it has its final mode."""
    with atomic_write(path) as draft:
        draft.touch(PRIVATE_MODE, exist_ok=False)
        draft.write_bytes(content)
        draft.chmod(mode)


def _find_write(disk: Plan, path: str, file: PlannedFile, previous: RecordedFile | None) -> FileChange | None:
    if file.kind == "link":
        return None if disk.locate(path).is_symlink() else FileChange("create", path, file)
    content = disk.read(path)
    if content == file.content:
        return None
    if content is None:
        return FileChange("create", path, file)
    if file.kind == "generated" and not (previous and previous.digest == _compute_digest(content)):
        return FileChange("keep", path)
    return FileChange("update", path, file)


def _find_removal(disk: Plan, path: str, previous: RecordedFile) -> FileChange | None:
    if previous.kind == "link":
        return FileChange("remove", path) if disk.locate(path).is_symlink() else None
    content = disk.read(path)
    if content is None:
        return None
    if previous.kind == "block" and (owner_text := remove_block(disk.read_text(path))):
        return FileChange("update", path, PlannedFile("block", owner_text.encode(errors="surrogateescape")))
    if previous.kind == "generated" and previous.digest != _compute_digest(content):
        return FileChange("keep", path)
    return FileChange("remove", path)


def _record_files(plan: Plan, changes: list[FileChange], previous: dict[str, RecordedFile]) -> dict[str, RecordedFile]:
    """Return the files to record. An owned file counts only if provisioning created it, so no other is ever purged."""
    files = {path: file for path, file in previous.items() if file.kind == "owned" and path not in plan.to_delete}
    actions = {change.path: change.action for change in changes}
    for path, file in plan.files.items():
        if actions.get(path) == "keep":
            if path in previous:
                files[path] = previous[path]
        elif file.kind == "generated":
            files[path] = RecordedFile(file.kind, _compute_digest(file.content))
        elif file.kind != "owned" or actions.get(path) == "create":
            files[path] = RecordedFile(file.kind)
    return files


def _write_planned(plan: Plan, path: str, file: PlannedFile) -> set[str]:
    """Write one file or link, and return the folders that had to be created for it."""
    plan.root.mkdir(parents=True, exist_ok=True)
    created = {str(folder) for folder in PurePosixPath(path).parents if not (plan.root / folder).exists()}
    for folder in sorted(created):
        plan.locate(folder).mkdir()
        plan.locate(folder).chmod(0o700 if folder == SECRETS_DIR else 0o755)
    destination = plan.locate(path)
    if file.kind == "link":
        destination.symlink_to(file.content.decode())
        return created
    mode = file.mode
    if file.kind == "block" and destination.exists():  # The file is also the owner's, so it keeps its mode.
        mode = stat.S_IMODE(destination.stat().st_mode)
    write_file(destination.resolve(), file.content, mode)
    return created


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
