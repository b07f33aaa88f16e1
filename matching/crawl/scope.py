"""Which pages a supervisor's approval covers."""

from dataclasses import dataclass


def host_of(url: str) -> str:
    """The host of a normalised address, with its port if that is unusual."""
    return url.split("/", 3)[2]


@dataclass(frozen=True, slots=True)
class Scope:
    """One host, by http or https, with or without `www.`; optionally only one folder of it."""

    site: str
    folder: str = ""

    @classmethod
    def of(cls, url: str, *, within_path: bool = False) -> "Scope":
        path = url.split("/", 3)[3].partition("?")[0]
        folder, _, last = path.rpartition("/")
        if last and "." not in last:
            folder = path
        return cls(host_of(url).removeprefix("www."), folder if within_path else "")

    def on_site(self, url: str) -> bool:
        return host_of(url).removeprefix("www.") == self.site

    def __contains__(self, url: str) -> bool:
        if not self.on_site(url):
            return False
        return not self.folder or f"{url.split('/', 3)[3].partition('?')[0]}/".startswith(f"{self.folder}/")
