"""The manual in help/ as web pages, for the dialogs' Help buttons."""

from __future__ import annotations

import re
import shutil
from html import escape
from pathlib import Path
from textwrap import dedent

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtGui import QFont, QTextDocument

from ..core.about import PLUGIN_FOLDER, TITLE

SOURCE = PLUGIN_FOLDER / "help"
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1f2933; max-width: 60em; margin: 1.5em auto; padding: 0 1em }}
a {{ color: #27519f }}
img {{ max-width: 100% }}
table {{ border-collapse: collapse; margin: 1em 0; font-size: 0.94em }}
td {{ border-bottom: 1px solid #d9dee3; padding: 0.3em 0.7em; vertical-align: top }}
td p {{ margin: 0 }}
tr:first-child {{ font-weight: 600; background: #f3f5f7 }}
code {{ background: #f3f5f7 }}
pre {{ background: #f3f5f7; padding: 0.7em; font-size: 13px; white-space: pre-wrap }}
</style></head><body><nav><a href="{contents}">{plugin} manual</a></nav>{body}</body></html>
"""
# The only styles of Qt's that carry meaning. The rest fix fonts, sizes and margins.
MEANINGS = {"font-weight:[67]00": "strong", "font-style:italic": "em"}
CODE = re.compile(r"```\w*\n(.*?)```|`([^`]+)`", re.DOTALL)


def page_url(page: str) -> str:
    """The pages are made when first asked for, in the folder that Processing clears when QGIS closes."""
    folder = Path(QgsProcessingUtils.tempFolder()) / "prospectivity-manual"
    path = folder / f"{page}.html"
    if not path.exists():
        write_manual(folder)
    return path.as_uri()


def write_manual(folder: Path) -> None:
    for source in SOURCE.rglob("*.md"):
        relative = source.relative_to(SOURCE).with_suffix(".html")
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        page = as_html(source.read_text(encoding="utf-8"), "../" * (len(relative.parts) - 1) + "index.html")
        (folder / relative).write_text(page, encoding="utf-8")
    (folder / "images").mkdir(exist_ok=True)
    for image in (SOURCE / "images").iterdir():
        shutil.copyfile(image, folder / "images" / image.name)


def as_html(markdown: str, contents: str) -> str:
    """Qt marks code only by a font, which depends on the computer, so code goes round it under a number."""
    code: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        block, phrase = match.groups()
        code.append(f"<code>{escape(phrase)}</code>" if phrase else f"<pre>{escape(dedent(block).rstrip())}</pre>")
        return f"⟦{len(code) - 1}⟧"

    body = _tidied(_rendered(CODE.sub(set_aside, markdown)))
    body = re.sub(r"⟦(\d+)⟧", lambda match: code[int(match[1])], body)
    body = re.sub(r"<p>(<pre>[^<]*</pre>)</p>", r"\1", body)
    body = re.sub(r"<(h\d)>(.*?)</\1>", _anchored_heading, body)
    title = markdown.partition("\n")[0].lstrip("# ")
    return PAGE.format(title=escape(title), contents=contents, plugin=TITLE, body=body)


def _rendered(markdown: str) -> str:
    document = QTextDocument()
    document.setDefaultFont(QFont("sans-serif", 12, QFont.Weight.Normal, False))  # styles are written relative to it
    # Some versions lose bold text that starts a list item, unless something invisible comes first.
    document.setMarkdown(re.sub(r"^(-|\d+\.) \*\*", "\\1 \N{WORD JOINER}**", markdown, flags=re.MULTILINE))
    return re.split("</?body[^>]*>", document.toHtml())[1]


def _tidied(body: str) -> str:
    body = re.sub(r'<span style="([^"]*)">(.*?)</span>', _plain_span, body)
    body = re.sub(r' (style|border|cellspacing|cellpadding)="[^"]*"', "", body)
    return re.sub(r'(href="[^":]*)\.md\b', r"\1.html", body)


def anchor(heading: str) -> str:
    """As on GitHub, so that one link serves both."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _plain_span(span: re.Match[str]) -> str:
    style, text = span.groups()
    for meaning, tag in MEANINGS.items():
        text = f"<{tag}>{text}</{tag}>" if re.search(meaning, style) else text
    return text


def _anchored_heading(heading: re.Match[str]) -> str:
    tag, text = heading[1], re.sub("<[^>]*>", "", heading[2])
    return f'<{tag} id="{anchor(text)}">{text}</{tag}>'
