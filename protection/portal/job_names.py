"""Jobs, and why they failed, in words for an admin who is not a programmer."""

from django.utils.translation import gettext_lazy as _

TITLES = {
    "audit.checkpoint": _("Verifying the audit log"),
    "backup.nightly": _("The nightly backup"),
    "cases.clear_erased": _("Deleting an erased case’s rows"),
    "cases.delete_files": _("Deleting stored files"),
    "cases.expire": _("Ending expired consents and unfinished forms"),
    "cases.list_withdrawal": _("Noting a withdrawal outside the database"),
    "cases.neutral_mail": _("Telling a client that a message is waiting"),
    "cases.resume_after_clock": _("Resuming work after the clock was put back"),
    "cases.retention": _("Erasing what is past its retention"),
    "crawl.mark_pages": _("Marking a source’s pages for another visit"),
    "crawl.start_sweeps": _("Starting the search of older posts"),
    "crawl.tidy_scratch": _("Clearing fetched media that waits"),
    "crawl.write_skill": _("Writing a skill for a source"),
    "journal.list": _("Noting a stop outside the database"),
    "matching.check_photos": _("Checking a client’s photos"),
    "matching.enrol": _("Preparing a client’s photos for the search"),
    "matching.fetch_again": _("Fetching a candidate’s picture again"),
    "matching.link_copy": _("Linking a copy to its picture"),
    "matching.look_back": _("Searching the look-back index"),
    "matching.note_model": _("Recording the face model in use"),
    "matching.rate": _("Rating a candidate’s content"),
    "matching.search_for_stop": _("Finding the copies of a stopped item"),
    "matching.search_hashes": _("Searching known files for copies"),
    "matching.tidy": _("Clearing what the search no longer needs"),
    "matching.watch": _("Adding a picture to the watch list"),
    "staff.alert": _("Mailing an alert to staff"),
    "staff.clear_sessions": _("Clearing ended sign-ins"),
    "takedowns.act_on_mail": _("Acting on mail that came early"),
    "takedowns.expire_mail": _("Deleting unmatched mail"),
    "takedowns.mail_answer": _("Mailing an answer"),
    "takedowns.read_mailbox": _("Reading the mailbox"),
    "takedowns.address_drafts": _("Giving drafts their recipients"),
    "takedowns.clear_evidence": _("Deleting destroyed evidence"),
    "takedowns.close_site": _("Recording that a site has closed"),
    "takedowns.count_outcomes": _("Counting the reports"),
    "takedowns.draft_all": _("Drafting a case’s notices"),
    "takedowns.expire_ledgers": _("Destroying ledgers that were not imported"),
    "takedowns.find_contacts": _("Reading a site’s contact pages"),
    "takedowns.follow_up": _("Drafting follow-ups"),
    "takedowns.freeze_months": _("Freezing the monthly report"),
    "takedowns.import_ledger": _("Importing a ledger"),
    "takedowns.look_again": _("Checking a case’s pages again"),
    "takedowns.look_up_host": _("Asking the registries about a host"),
    "takedowns.look_up": _("Asking the registries about a host"),
    "takedowns.mail": _("Mailing a notice"),
    "takedowns.open_rest": _("Adding imported addresses"),
    "takedowns.release_follow_ups": _("Pacing a ledger’s overdue follow-ups"),
    "takedowns.reschedule": _("Rescheduling a case’s rechecks"),
    "takedowns.timestamp": _("Getting a timestamp for evidence"),
}
# By a handler's own code, or by the name of the exception.
_CAUSES = {
    ("worker_lost", "unsettled", "interrupted"): _(
        "It was cut off each time. The server may be short of memory."
    ),
    ("timed_out",): _("It took too long."),
    ("disk_full",): _("The disk was full."),
    ("s3_down", "BucketUnavailable"): _("The file storage could not be reached."),
    ("OperationalError", "InterfaceError"): _("The database was busy or could not be reached."),
    ("PermissionError", "FileNotFoundError", "NotADirectoryError"): _(
        "A folder is missing, or may not be written to."
    ),
    ("audit_not_whole",): _("The audit log is not whole."),
    ("address_refused", "SMTPRecipientsRefused"): _("The mail server refused the address."),
    ("SMTPAuthenticationError",): _("The mail server refused our user name or password."),
    ("SMTPSenderRefused", "SMTPDataError"): _("The mail server refused the mail."),
    ("mail_server_unreachable", "SMTPConnectError", "SMTPServerDisconnected"): _(
        "The mail server could not be reached."
    ),
    ("timestamp_refused", "not_a_timestamp", "timestamp_for_other_data"): _(
        "The timestamp service gave no valid timestamp."
    ),
    ("bad_url", "forbidden_address", "forbidden_origin"): _(
        "The service’s address is wrong, or may not be fetched."
    ),
    ("unknown_host", "dns_failed", "gaierror"): _("The other server’s name could not be looked up."),
    (
        "connection_failed",
        "connection_lost",
        "timeout",
        "too_slow",
        "ConnectionRefusedError",
        "TimeoutError",
    ): _("The other server did not answer."),
    ("tls_failed", "SSLError", "SSLCertVerificationError"): _(
        "No secure connection could be made. Check the certificate."
    ),
    ("too_large", "bad_encoding", "redirect_loop"): _("The other server’s answer could not be read."),
}


def title(name: str) -> str:
    return str(TITLES.get(name, name))


def cause(failure: str) -> str:
    known = (sentence for codes, sentence in _CAUSES.items() if failure in codes)
    return str(next(known, _("An unexpected fault. The server’s log has it, under the job’s id.")))
