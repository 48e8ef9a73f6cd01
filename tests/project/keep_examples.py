"""Keeps the runnable examples of a release's manual: keep_examples.py SOURCE_TREE FOLDER."""

import json
import re
import sys
from pathlib import Path

from test_examples import PAGES_OF_FRAMEWORKS, Block, blocks_of

PROGRAMS = ["convolution.c", "layout_pass.c"]


def runs(block):
    is_program = block.language in {"c", "cpp"} and re.search(r"\bmain\(", block.code)
    return is_program or block.language in {"python", "console"}


def examples(tree):
    for page in [tree / "README.md", *sorted((tree / "docs").glob("*.md"))]:
        if page.stem not in PAGES_OF_FRAMEWORKS:
            yield page.stem, [block for block in blocks_of(page) if runs(block)]
    for name in PROGRAMS:
        yield name, [Block(name, "c", (tree / "docs" / "examples" / name).read_text(), None)]


if __name__ == "__main__":
    kept = {name: blocks for name, blocks in examples(Path(sys.argv[1])) if blocks}
    Path(sys.argv[2], "examples.json").write_text(json.dumps(kept, indent=1) + "\n")
