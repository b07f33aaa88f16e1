"""The settings files of a production installation. Each process is given only the secrets that it needs."""

import re
import secrets
from pathlib import Path

from protection.core.refusals import Refused
from protection.vault import cipher, master

_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_PASSWORDS = (
    *("POSTGRES_ADMIN_PASSWORD", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "REDIS_CRAWLER_PASSWORD"),
    *("FILES_SECRET_KEY", "SCRATCH_SECRET_KEY", "METRICS_TOKEN", "GRAFANA_PASSWORD"),
)


def _secret() -> str:
    """Hex needs no quoting in an address, a shell or a settings file."""
    return secrets.token_hex(32)


def contents(host: str, master_keys: list[bytes]) -> dict[str, dict[str, str]]:
    """The services go by their names in compose.yaml."""
    services = {name: _secret() for name in _PASSWORDS}
    crawler_password = _secret()
    scratch = {
        "PROTECTION_S3_SCRATCH_ENDPOINT": "http://scratch:8334",
        "PROTECTION_S3_SCRATCH_BUCKET": "scratch",
        "PROTECTION_S3_SCRATCH_ACCESS_KEY": "scratch",
        "PROTECTION_S3_SCRATCH_SECRET_KEY": services["SCRATCH_SECRET_KEY"],
        "PROTECTION_SCRATCH_KEY": _secret(),
        "PROTECTION_SCRATCH_MB": "5120",
    }
    app = {
        "PROTECTION_PUBLIC_URL": f"https://{host}",
        "PROTECTION_MASTER_KEY": ",".join(map(master.encode, master_keys)),
        "PROTECTION_SECRET_KEY": _secret(),
        "PROTECTION_METRICS_TOKEN": services["METRICS_TOKEN"],
        "PROTECTION_CRAWLER_PASSWORD": crawler_password,
        "DATABASE_URL": f"postgres://protection:{services['POSTGRES_PASSWORD']}@postgres:5432/protection",
        "REDIS_URL": f"redis://default:{services['REDIS_PASSWORD']}@redis:6379/0",
        "PROTECTION_S3_ENDPOINT": "http://files:8333",
        "PROTECTION_S3_BUCKET": "files",
        "PROTECTION_S3_ACCESS_KEY": "files",
        "PROTECTION_S3_SECRET_KEY": services["FILES_SECRET_KEY"],
    }
    crawler = {
        # Django wants one. It is not the web server's, so nothing signed with it is believed there.
        "PROTECTION_SECRET_KEY": _secret(),
        "DATABASE_URL": f"postgres://protection_crawler:{crawler_password}@postgres:5432/protection",
        "REDIS_URL": f"redis://crawler:{services['REDIS_CRAWLER_PASSWORD']}@redis:6379/0",
    }
    return {
        ".env": {"PUBLIC_HOST": host, "STAFF_NETWORKS": "127.0.0.1"} | services,
        "app.env": app | scratch,
        "crawler.env": crawler | scratch,
    }


def write(folder: Path, host: str, key_file: Path | None = None) -> list[Path]:
    """Never replaces a file, since that could lose the master key."""
    if not _HOST.fullmatch(host := host.strip().lower()):
        raise Refused("bad_host", "Give --host a name such as help.example.org, without https:// or a path.")
    made = contents(host, master.read_file(key_file) if key_file else [cipher.new_key()])
    files = {folder / name: values for name, values in made.items()}
    if taken := [file for file in files if file.exists()]:
        raise Refused("secrets_exist", f"{taken[0]} exists. New secrets would not open the present data.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, values in files.items():
        master.write_private(file, "\n".join(f"{name}={value}" for name, value in values.items()))
    return list(files)
