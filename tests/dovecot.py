"""A real IMAP server on loopback, as Debian builds it."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import certificates, material

USER, PASSWORD = "desk", "a practice password"
CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
first_valid_uid = 1
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
mail_location = maildir:{folder}/mail
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Dovecot:
    def __init__(self, folder):
        self.folder, self.port, self.tls_port = folder, _free_port(), _free_port()

    @contextmanager
    def session(self):
        with imaplib.IMAP4("127.0.0.1", self.port) as client:
            client.login(USER, PASSWORD)
            client.select("INBOX")
            yield client

    def deliver(self, *mails):
        with self.session() as client:
            for mail in mails:
                assert client.append("INBOX", None, None, mail)[0] == "OK"

    def held(self):
        """Each mail's flags and bytes."""
        with self.session() as client:
            parts = client.fetch("1:*", "(FLAGS BODY.PEEK[])")[1] if client.search(None, "ALL")[1][0] else []
            return [part for part in parts if isinstance(part, tuple)]

    def number_anew(self):
        """As after the server's index was lost."""
        for file in (self.folder / "mail").glob("dovecot*"):
            if "uidvalidity" not in file.name:
                file.unlink()


@pytest.fixture
def dovecot(settings, monkeypatch):
    if not (program := shutil.which("dovecot", path=f"{os.defpath}:/usr/sbin:/usr/local/sbin")):
        material.absent("needs Dovecot 2.3; install Debian's dovecot-imapd")
    # It refuses to handle mail as root.
    account = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as name:
        server = Dovecot(folder := Path(name))
        _context, trusted = certificates.serving("localhost", folder)
        (folder / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n")
        for path in (folder, folder / "users"):
            os.chown(path, account.pw_uid, account.pw_gid)
        names = {"user": account.pw_name, "group": grp.getgrgid(account.pw_gid).gr_name}
        (folder / "dovecot.conf").write_text(CONFIG.format(**vars(server), **names))
        process = subprocess.Popen([program, "-F", "-c", folder / "dovecot.conf"])
        try:
            while not (folder / "log").exists() or "starting up" not in (folder / "log").read_text():
                assert process.poll() is None
                time.sleep(0.02)
            monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
            settings.IMAP_HOST, settings.IMAP_PORT, settings.IMAP_SECURITY = (
                "localhost",
                server.tls_port,
                "tls",
            )
            settings.IMAP_USER, settings.IMAP_PASSWORD = USER, PASSWORD
            yield server
        finally:
            process.terminate()
            process.wait()
