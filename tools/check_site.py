"""Check the built site: each notebook has a page, no link is broken, and no warning shows."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from nbdev.config import nbpath2html

NOTEBOOKS, SITE = Path("nbs"), Path("_docs").resolve()


def missing_pages() -> Iterator[str]:
    "Notebooks with no page, or whose page is in neither search nor the sidebar."
    searched = {urlsplit(e["href"]).path for e in json.loads((SITE / "search.json").read_bytes())}
    home = BeautifulSoup((SITE / "index.html").read_bytes(), "html.parser")
    listed = {(SITE / str(a["href"])).resolve() for a in home.select("#quarto-sidebar a[href]")}
    for notebook in NOTEBOOKS.rglob("*.ipynb"):
        if ".ipynb_checkpoints" in notebook.parts:
            continue
        page = nbpath2html(notebook.relative_to(NOTEBOOKS))
        if not (SITE / page).exists():
            yield f"{notebook} has no page"
        elif page.as_posix() not in searched or SITE / page not in listed:
            yield f"{page} is missing from search or from the sidebar"


def broken_links() -> Iterator[str]:
    "Links, images, scripts and styles that lead nowhere, and assets that need the network."
    pages = {p: BeautifulSoup(p.read_bytes(), "html.parser") for p in SITE.rglob("*.html")}
    anchors = {p: {tag["id"] for tag in page.select("[id]")} for p, page in pages.items()}
    for path, page in pages.items():
        for tag in page.select("a[href], link[href], [src]"):
            url = urlsplit(str(tag.get("href", tag.get("src"))))
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.scheme or url.netloc:
                broken = not url.scheme or (tag.name != "a" and url.scheme != "data")
            elif url.fragment and target in anchors:
                broken = unquote(url.fragment) not in anchors[target]
            else:
                broken = not target.exists()
            if broken:
                yield f"{path.relative_to(SITE)}: cannot follow {url.geturl()}"


def warnings() -> Iterator[str]:
    "Saved outputs on stderr. They hold paths and notices of the machine that ran the notebook."
    for page in SITE.rglob("*.html"):
        if b'"cell-output cell-output-stderr"' in page.read_bytes():
            yield f"{page.relative_to(SITE)} shows a warning: fix its cause and run 'make outputs'"


if __name__ == "__main__":
    if not (SITE / "index.html").exists():
        sys.exit("The site is empty. It cannot be built under a folder whose name starts with '.'.")
    if faults := sorted({*missing_pages(), *broken_links(), *warnings()}):
        sys.exit("\n".join(faults))
    print("Every page is there and every link resolves.")
    print("To read the site, with search: python3 -m http.server --bind localhost -d _docs")
