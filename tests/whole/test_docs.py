import re

from tests import material

PAGES = {path: path.read_text() for path in [*material.ROOT.glob("*.md"), *material.ROOT.glob("docs/*.md")]}


def anchors(text):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.+)", text, re.M)
    }


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[material.ROOT / "README.md"]
    assert [
        path.name for path in PAGES if path.parent.name == "docs" and f"docs/{path.name}" not in readme
    ] == []


def test_every_setting_is_documented():
    source = "".join(path.read_text() for path in material.ROOT.glob("protection/settings/*.py"))
    names = set(re.findall(r'env\.\w+\(\s*"([A-Z][A-Z_0-9]+)"', source))
    manual = "".join(PAGES.values())
    assert len(names) > 30
    assert sorted(name for name in names if name not in manual) == []
