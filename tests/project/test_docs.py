import re
from pathlib import Path

from tests.material import ROOT

INDEX = ROOT / "docs/README.md"
SETTINGS_PAGE = ROOT / "docs/operator/settings.md"
# A line in a code block is neither a heading nor a link.
PAGES = {
    path: re.sub(r"^```.*?^```", "", path.read_text(encoding="utf-8"), flags=re.M | re.S)
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}
NAME = r"[A-Z][A-Z_0-9]+"
READ_BY_LIBRARIES = {"CUDA_VISIBLE_DEVICES", "HF_ENDPOINT", "HF_TOKEN"}


def anchors(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.+)", PAGES[page], re.M)
    named = re.findall(r'<a id="([\w-]+)">', PAGES[page])
    return {*named, *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}


def links(page: Path) -> list[tuple[Path, str]]:
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page])
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def settings_in_the_code() -> set[str]:
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("protection/settings/**/*.py"))
    names = set(re.findall(r'"(PROTECTION_[A-Z_0-9]+)"', source))
    names |= set(re.findall(rf'env\.\w+\(\s*"({NAME})"', source))
    # A bucket's names are put together from its prefix.
    prefixes = set(re.findall(rf'_bucket\("({NAME})"\)', source))
    parts = {"BUCKET", *re.findall(rf'\bpart\("({NAME})"', source)}
    return (names - prefixes) | {f"{prefix}_{part}" for prefix in prefixes for part in parts}


def settings_of_the_proxy_and_compose() -> set[str]:
    proxy = re.findall(rf"\{{\$({NAME})", (ROOT / "docker/Caddyfile").read_text())
    # Compose's other variables have no default: make_secrets writes them.
    compose = re.findall(rf"\$\{{({NAME}):-", (ROOT / "docker/compose.yaml").read_text())
    return {*proxy, *compose}


def settings_in_the_tables(page: Path) -> list[str]:
    first_cells = re.findall(r"^\| (`[^|]+) \|", PAGES[page], re.M)
    return re.findall(rf"`({NAME})`", " ".join(first_cells))


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(ROOT)}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readmes_lead_to_the_index():
    for readme in ROOT.glob("README*.md"):
        assert INDEX in dict(links(readme)), readme.name


def test_the_index_lists_every_page():
    manual = {page for page in PAGES if page.is_relative_to(INDEX.parent)}
    assert manual - set(dict(links(INDEX))) == {INDEX}


def test_the_settings_page_lists_exactly_the_settings_that_exist_once_each():
    existing = settings_in_the_code() | settings_of_the_proxy_and_compose() | READ_BY_LIBRARIES
    assert sorted(settings_in_the_tables(SETTINGS_PAGE)) == sorted(existing)


def test_no_other_page_keeps_a_table_of_settings():
    existing = settings_in_the_code() | settings_of_the_proxy_and_compose()
    assert [page for page in PAGES if existing & set(settings_in_the_tables(page))] == [SETTINGS_PAGE]


def test_no_page_names_a_setting_that_does_not_exist():
    named = set(re.findall(r"\bPROTECTION_[A-Z_0-9]+", "".join(PAGES.values())))
    for_tests = {name for name in named if name.startswith(("PROTECTION_TEST_", "PROTECTION_FUZZ_"))}
    assert named - for_tests - settings_in_the_code() == set()
