"""Notices and evidence."""

from protection.settings import environment as env

# The folder of dns.json, ipv4.json and ipv6.json, which say where each registry answers.
RDAP_BOOTSTRAP = env.text("PROTECTION_RDAP_BOOTSTRAP", "https://data.iana.org/rdap/")

# The mailbox to which recipients reply. It is not read until a server is named.
IMAP_HOST = env.text("PROTECTION_IMAP_HOST")
IMAP_SECURITY = env.choice("PROTECTION_IMAP_SECURITY", ["tls", "starttls", "none"])
IMAP_PORT = env.integer("PROTECTION_IMAP_PORT", 993 if IMAP_SECURITY == "tls" else 143, least=1)
IMAP_USER = env.text("PROTECTION_IMAP_USER")
IMAP_PASSWORD = env.text("PROTECTION_IMAP_PASSWORD")
IMAP_FOLDER = env.text("PROTECTION_IMAP_FOLDER", "INBOX")
