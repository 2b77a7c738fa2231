"""Write README.md from nbs/index.ipynb, with links that lead to the notebooks in the repository."""

import re
from contextlib import chdir
from pathlib import Path

import nbformat
from execnb.shell import CaptureShell
from nbconvert import MarkdownExporter
from traitlets.config import Config

HOME, PICTURE = Path("nbs/index.ipynb"), Path("nbs/index.png")
CAPTION = "Fitted curves for driver age and bonus-malus, with their 95% intervals"
NOTICE = "<!-- Generated from nbs/index.ipynb by `make export`. -->\n"

if __name__ == "__main__":
    notebook = nbformat.read(HOME, as_version=4)
    # A cell that shows only its output quotes measured figures. Running it keeps them current.
    quoting = [cell for cell in notebook.cells if re.match(r"# ?\| echo: false", cell.source)]
    for cell in quoting:
        shell = CaptureShell()
        with chdir(HOME.parent):
            shell.run(cell.source)
        if shell.exc:
            raise shell.exc
        cell.outputs[0].data["text/markdown"] = shell.result.data
    nbformat.write(notebook, HOME)
    for cell in quoting:
        cell.cell_type, cell.source = "markdown", cell.outputs[0].data["text/markdown"]
        del cell["outputs"], cell["execution_count"]

    notebook.metadata.language_info = {"name": "python"}
    config = Config({"RegexRemovePreprocessor": {"patterns": [r"# ?\| hide"]}})
    text, resources = MarkdownExporter(config=config).from_notebook_node(notebook)
    [picture] = resources["outputs"].values()
    PICTURE.write_bytes(picture)
    text = re.sub(r"!\[png]\(.*\)", f"![{CAPTION}]({PICTURE.as_posix()})", text)
    text = re.sub(r"\]\(([\w/-]+\.(?:ipynb|qmd)[#\w-]*)\)", r"](nbs/\1)", text)
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r" +\n", "\n", text))
    Path("README.md").write_text(NOTICE + text.strip() + "\n", encoding="utf-8")
