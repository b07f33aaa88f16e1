"""Notices and evidence."""

from protection.settings import environment as env

# The folder of dns.json, ipv4.json and ipv6.json, which say where each registry answers.
RDAP_BOOTSTRAP = env.text("PROTECTION_RDAP_BOOTSTRAP", "https://data.iana.org/rdap/")
