"""Make the built site complete in itself, so that it works offline, and tidy its pages."""

import re

from bs4 import BeautifulSoup
from nbdev.config import get_config

# Quarto adds these to any page with HTML output. They serve Jupyter widgets, and the site has none.
WIDGET_SCRIPTS = re.compile(
    r"""<script [^>]*(?:/npm/(?:jquery|requirejs)@[^>]*>|>define\('jquery'.*?)</script>"""
)
# nbdev links any word in backticks to a function of that name, so `predict` would lead to a kernel.
PLAIN_WORD = re.compile(r'<a href="[^"]*#([a-z]+)">(<code>\1</code>)</a>')
ARRAY = re.compile(r"numpy\.ndarray\[tuple\[[^]]*\], numpy\.dtype\[[\w.]+(?:\[[\w.]+\])?\]\]")
MODULE = re.compile(r"\b(?:__main__|adjnet|collections|matplotlib|os|pandas|typing)\.(?:\w+\.)*")


def tidy_signatures(page: BeautifulSoup) -> None:
    "nbdev spells out every type in full, and repeats signatures whose source is on the page."
    sources = page.select(".cell[data-exports]")
    for section in page.select(".cell > section.level3"):
        heading, cell = section.h3, section.parent
        if not (heading and cell and (signature := section.select_one("pre code"))):
            continue
        definition = re.compile(rf"^(?:def|class) {re.escape(heading.text)}\b", re.MULTILINE)
        source = next((s for s in sources if s.pre and definition.search(s.pre.text)), None)
        if source is None:
            signature.string = MODULE.sub("", ARRAY.sub("ndarray", signature.text))
            signature["class"] = "signature"
        else:
            source.insert(0, page.new_tag("span", id=str(section["id"])))
            for entry in page.select(f'#TOC li:has(> a[href="#{section["id"]}"])'):
                entry.decompose()
            cell.decompose()


def flatten_sidebar(page: BeautifulSoup) -> None:
    "Quarto wraps the pages that a pattern such as `source/0*` finds in one more section."
    for section in page.select(".sidebar-section.depth2 > .sidebar-item-section"):
        section.replace_with(*section.select(".sidebar-section > li.sidebar-item"))
    for crumb in page.select(".breadcrumb-item:nth-child(3):not(:last-child)"):
        crumb.decompose()


if __name__ == "__main__":
    config = get_config()
    for path in config.doc_path.rglob("*.html"):
        to_root = "../" * (len(path.relative_to(config.doc_path).parts) - 1)
        text = WIDGET_SCRIPTS.sub("", path.read_text(encoding="utf-8"))
        text = PLAIN_WORD.sub(r"\2", text)
        # nbdev links names to the hosted site. A method has no anchor, so its class stands in.
        hosted = rf'<a href="{re.escape(config.doc_url)}/([^"#]*(?:#\w+)?)(?:\.\w+)?"'
        text = re.sub(hosted, rf'<a href="{to_root}\1"', text)
        tidy_signatures(page := BeautifulSoup(text, "html.parser"))
        flatten_sidebar(page)
        path.write_text(str(page), encoding="utf-8")
