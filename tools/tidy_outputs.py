"""Drop the compile notice and progress bars from saved outputs. They depend on the machine."""

import re
from pathlib import Path

import nbformat

PASSING = re.compile(r"^adjnet: compiling.*\n?|\r.*\n?", re.MULTILINE)

if __name__ == "__main__":
    for path in Path("nbs").glob("**/*.ipynb"):
        notebook, dropped = nbformat.read(path, as_version=4), 0
        for cell in notebook.cells:
            for output in [o for o in cell.get("outputs", []) if o.get("name") == "stderr"]:
                output.text, count = PASSING.subn("", output.text)
                dropped += count
                if not output.text.strip():
                    cell.outputs.remove(output)
        if dropped:
            nbformat.write(notebook, path)
