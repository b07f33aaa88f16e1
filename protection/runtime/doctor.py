"""The checks of `protection doctor`. Each tries the real thing, and a fault says what to do."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import redis
from django.conf import settings
from django.core import checks, mail
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone, translation

from cases.neutral_mail import sender
from matching import engine
from matching.search.model_status import WITHOUT_MODELS
from matching.vision.errors import DeviceFault, ModelsMissing
from matching.vision.models.cards import REQUIREMENTS
from protection.core import buckets
from protection.core.refusals import Refused
from protection.jobs import clock, ledger
from protection.operations.readings import backups
from protection.runtime import installation
from protection.staff import alerts
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import backup_folder, keys, master
from protection.vault.models import WrappedKey
from takedowns.inbox import imap

GIGABYTE = 1024**3
# Room for the database to grow between two looks at the disk.
LEAST_FREE_BYTES = 2 * GIGABYTE
TIMEOUT_SECONDS = 5


class Severity(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "FAULT"


Outcome = tuple[Severity, str]
NOT_YET = Severity.NOTE, "Not made yet. `protection serve` makes it."


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    level: Severity
    text: str


def _settings() -> Outcome:
    if errors := [message.msg for message in checks.run_checks() if message.is_serious()]:
        return Severity.FAULT, " ".join(errors)
    return Severity.OK, f"{'Embedded' if settings.EMBEDDED else 'Production'} mode, in {settings.DATA_DIR}."


def _address() -> Outcome:
    if not settings.PUBLIC_URL.startswith("https://"):
        return (
            Severity.NOTE,
            "No HTTPS address is set. For use beyond this machine, set PROTECTION_PUBLIC_URL.",
        )
    if not settings.TRUSTED_PROXIES:
        return (
            Severity.FAULT,
            "Set PROTECTION_TRUSTED_PROXIES, or all visitors share the proxy's rate limits.",
        )
    return Severity.OK, settings.PUBLIC_URL


def _disk() -> Outcome:
    free = shutil.disk_usage(
        next(p for p in [settings.DATA_DIR, *settings.DATA_DIR.parents] if p.exists())
    ).free
    return Severity.OK if free >= LEAST_FREE_BYTES else Severity.NOTE, f"{free / GIGABYTE:.1f} GB free."


def _database() -> Outcome:
    if not installation.exists():
        return NOT_YET
    if installation.unfinished_restore().exists():
        return Severity.FAULT, "A restore was interrupted. Run `protection restore` again."
    if not installation.is_migrated():
        return Severity.NOTE, "Its tables are from an earlier release. The next start updates them."
    if dead := ledger.dead_letters().count():
        return Severity.NOTE, f"{connection.display_name}. Failed jobs: {dead}; see Settings in the portal."
    return Severity.OK, f"{connection.display_name}."


def _master_key() -> Outcome:
    in_use = installation.exists() and WrappedKey.objects.exists()
    if settings.EMBEDDED and not in_use and not master.is_available():
        return NOT_YET
    newest, *older = master.ring()
    if in_use:
        keys.preload(keys.InstallationKey)
    if older:
        return Severity.NOTE, "A rotation is not finished. Run `protection rotate_keys`."
    return Severity.OK, f"Its id is {master.identify(newest)}."


def _files() -> Outcome:
    if settings.EMBEDDED and not settings.DATA_DIR.exists():
        return NOT_YET
    probe = uuid.uuid4().hex
    name = default_storage.save(f"doctor-{probe}", ContentFile(probe.encode()))
    try:
        with default_storage.open(name) as file:
            same = file.read() == probe.encode()
    finally:
        default_storage.delete(name)
    return (
        (Severity.OK, "Wrote, read and deleted a file.")
        if same
        else (Severity.FAULT, "A file came back changed.")
    )


def _scratch() -> Outcome:
    if not settings.SCRATCH_BUCKET:
        alone = "" if settings.EMBEDDED else " Workers on other machines need PROTECTION_S3_SCRATCH_BUCKET."
        return Severity.NOTE if alone else Severity.OK, f"In {settings.SCRATCH_DIR}.{alone}"
    buckets.ensure(settings.SCRATCH_BUCKET)
    return Severity.OK, f"The bucket {settings.SCRATCH_BUCKET.bucket} answers."


def _broker() -> Outcome:
    if settings.EMBEDDED:
        return Severity.OK, "In the server process."
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    with redis.Redis.from_url(settings.REDIS_URL, **timeouts) as client:
        client.ping()
    return Severity.OK, "Redis answers."


def _is_current() -> bool:
    return installation.exists() and installation.is_migrated()


def _mail() -> Outcome:
    if not settings.EMAIL_HOST:
        return Severity.NOTE, "Off: no alerts are sent. Set PROTECTION_SMTP_HOST to turn it on."
    with mail.get_connection(timeout=TIMEOUT_SECONDS):
        accepted = f"{settings.EMAIL_HOST} accepts the connection."
    if _is_current() and not any(admin.email for admin in Staff.with_role(Role.ADMIN)):
        return Severity.NOTE, f"{accepted} No admin has a mail address, so nobody is mailed about faults."
    if _is_current() and alerts.sender().endswith(".invalid"):
        return Severity.NOTE, f"{accepted} Set PROTECTION_SMTP_FROM, or alerts may be refused."
    return Severity.OK, accepted


def _neutral_mail() -> Outcome:
    if settings.NEUTRAL_MAIL_FROM and not _is_current():
        return Severity.NOTE, "It is checked once the database is ready."
    if fault := sender.fault():
        return Severity.FAULT if settings.NEUTRAL_MAIL_FROM else Severity.NOTE, fault
    with sender.NeutralBackend(timeout=TIMEOUT_SECONDS) as backend:
        return Severity.OK, f"{backend.host} accepts the connection."


def _mailbox() -> Outcome:
    if not imap.is_configured():
        return Severity.NOTE, "Off: replies are not read. Set PROTECTION_IMAP_HOST to turn it on."
    try:
        with imap.opened():
            return Severity.OK, f"Opened {settings.IMAP_FOLDER} on {settings.IMAP_HOST}."
    except imap.FAULTS as error:
        with translation.override("en"):
            return Severity.FAULT, f"{imap.fault_of(error).label} Check the PROTECTION_IMAP_ settings."


def _backups() -> Outcome:
    if not settings.BACKUP_DIR:
        return Severity.NOTE, "Off. Set PROTECTION_BACKUP_DIR for a backup each night."
    try:
        if _is_current() or not settings.BACKUP_DIR.is_dir():
            backup_folder.require()
    except Refused as refusal:
        return Severity.FAULT, refusal.detail
    if installation.exists() and backups.has_failed():
        return (
            Severity.FAULT,
            f"The last one failed. Check that {settings.BACKUP_DIR} is writable and has room.",
        )
    newest = max(settings.BACKUP_DIR.glob(backups.PATTERN), default=None)
    if newest is None:
        return Severity.NOTE, "None has been made yet."
    if (
        settings.EMBEDDED
        and settings.DATA_DIR.exists()
        and newest.stat().st_dev == settings.DATA_DIR.stat().st_dev
    ):
        return Severity.NOTE, f"The newest is {newest}, on the same disk as the data."
    return Severity.OK, f"The newest is {newest}."


def _clock() -> Outcome:
    if _is_current() and not clock.is_trusted():
        return (
            Severity.FAULT,
            "It has jumped, so retention waits. Correct it, or confirm the date in the portal.",
        )
    return Severity.OK, f"{timezone.localtime():%Y-%m-%d %H:%M %Z}."


def _models() -> Outcome:
    try:
        return Severity.OK, f"Ready: {engine.analyser().models.model_id}."
    except ModelsMissing as missing:
        return Severity.FAULT, f"{missing} {WITHOUT_MODELS}"


def _device() -> Outcome:
    analyser = engine.analyser()
    try:
        device, state = analyser.device(), analyser.device_state()
    except DeviceFault as fault:
        return Severity.FAULT, f"{fault} {REQUIREMENTS}"
    except ModelsMissing:
        level = Severity.FAULT if settings.DEVICE == "cuda" else Severity.NOTE
        return level, "It cannot be tried without the face models. The search for copies uses the CPU."
    provider = "CUDAExecutionProvider" if device == "cuda" else "CPUExecutionProvider"
    used = f"{device} ({provider}), as a loaded model reports it. PROTECTION_DEVICE is {settings.DEVICE}."
    if cause := analyser.device_fault():
        return Severity.NOTE, f"{used} {cause} {REQUIREMENTS}"
    if state:
        return Severity.OK, f"{used} {state.card}."
    return Severity.OK, f"{used} {REQUIREMENTS}" if settings.DEVICE == "auto" else used


CHECKS: dict[str, Callable[[], Outcome]] = {
    "Settings": _settings,
    "Address": _address,
    "Disk": _disk,
    "Database": _database,
    "Master key": _master_key,
    "Files": _files,
    "Scratch": _scratch,
    "Broker": _broker,
    "Mail": _mail,
    "Neutral mail": _neutral_mail,
    "Mailbox": _mailbox,
    "Backups": _backups,
    "Clock": _clock,
    "Models": _models,
    "Device": _device,
}


def examine() -> Iterator[Diagnosis]:
    for subject, check in CHECKS.items():
        try:
            yield Diagnosis(subject, *check())
        except Exception as error:  # noqa: BLE001 - each service's client has errors of its own
            yield Diagnosis(subject, Severity.FAULT, " ".join(str(error).split()) or type(error).__name__)
