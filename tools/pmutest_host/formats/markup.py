"""Builds HTML in which text is escaped unless it was built here."""
import html
import os

from ..text import printable

POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Markup(str):
    """Text that is HTML already."""


def join(*parts: object) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(printable(str(part)))
                          for part in parts))


def tag(name: str, *children: object, **attributes: str) -> Markup:
    """A trailing underscore is dropped from an attribute's name, as in class_."""
    spelled = "".join(f' {key.rstrip("_")}="{join(text)}"' for key, text in attributes.items())
    ending = "\n" if name in ("tr", "section", "li") else ""
    return Markup(f"<{name}{spelled}>{join(*children)}</{name}>{ending}")


def page(title: str, *body: object) -> str:
    with open(os.path.join(os.path.dirname(__file__), "report.css"), encoding="ascii") as file:
        style = file.read()
    text = ('<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"{tag('title', title)}\n<style>\n{style}</style></head>\n"
            f"{tag('body', *body)}</html>\n")
    return text.encode("ascii", "xmlcharrefreplace").decode()
