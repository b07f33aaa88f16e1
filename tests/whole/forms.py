"""Reads the forms off a page, and fills them in as a person would."""

from dataclasses import dataclass, field
from urllib.parse import urljoin

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from protection.devtools.demo.drawn_people import portrait


@dataclass
class Press:
    """One button of one form."""

    action: str
    button: str
    # The template and line that the form comes from.
    origin: str
    values: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)

    def send(self, client, **changes):
        files = {name: SimpleUploadedFile("file.csv", data) for name, data in self.files.items()}
        return client.post(self.action, self.values | files | changes)


def _typed(node):
    kind = node.attributes.get("type")
    usual = {"date": timezone.localdate().isoformat(), "email": "someone@support.test", "datetime-local": ""}
    return usual.get(kind, "Some words")


def _fill(press, node, tick):
    attributes, name = node.attributes, node.attributes["name"]
    kind, value = attributes.get("type"), attributes.get("value") or ""
    if "disabled" in attributes:
        return
    if node.tag == "select":
        press.values[name] = [
            (node.css_first("[selected]") or node.css_first("option")).attributes["value"] or ""
        ]
    elif kind == "file":
        press.files[name] = portrait(0, 9)
    elif kind == "radio":
        if "checked" in attributes or name not in press.values:
            press.values[name] = [value]
    elif kind == "checkbox":
        if "checked" in attributes or (tick and name not in press.values):
            press.values.setdefault(name, []).append(value or "on")
    else:
        value = node.text().removeprefix("\n") if node.tag == "textarea" else value
        wanted = tick and kind != "hidden" and "required" in attributes
        press.values.setdefault(name, []).append(value or (_typed(node) if wanted else ""))


def presses(html, address, *, tick=True):
    """Every way to send a form of this page. With `tick`, empty boxes are ticked and needed fields filled."""
    tree = LexborHTMLParser(html)
    for form in tree.css("form[method=post]"):
        outside = tree.css(f'[form="{form.id}"]') if form.id else []
        nodes = [*form.css("input, select, textarea, button"), *outside]
        origin = form.css_first("[data-origin]")
        # A form with no button is sent by Enter.
        for button in nodes if form.css("button") or outside else LexborHTMLParser("<button>").css("button"):
            if (
                button.tag != "button"
                or button.attributes.get("type") == "button"
                or "aria-hidden" in button.attributes
            ):
                continue
            action = button.attributes.get("formaction") or form.attributes.get("action") or ""
            name, value = button.attributes.get("name"), button.attributes.get("value") or ""
            press = Press(
                urljoin(address, action),
                f"{name}={value}" if name else "",
                origin and origin.attributes["data-origin"],
            )
            for node in nodes:
                if node.tag != "button" and node.attributes.get("name"):
                    _fill(press, node, tick)
            if name:
                press.values[name] = [value]
            yield press


def form_in(html, address):
    """The form that posts to the page's own address, as the page shows it."""
    found = presses(html, address, tick=False)
    return next(press for press in found if press.action == address and not press.button)


def main_form(client, address):
    return form_in(client.get(address).text, address)
