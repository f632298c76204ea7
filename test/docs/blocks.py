"""Reads the fenced blocks of a Markdown page. docs/building.md says how to write them."""

import dataclasses
import re

FENCED = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) ([\w-]+\.(?:c|cl|cpp|cu|h|hpp|py|txt))\n")
PRINTS = re.compile(r"(?://|#) Prints (.*)")


@dataclasses.dataclass
class Block:
    line: int
    language: str
    needs: list
    text: str

    @property
    def file_name(self):
        """The file that the block is, if its first line names one."""
        named = FILE_NAME.match(self.text)
        return named and named[1]

    @property
    def printed(self):
        """What its comments say that it prints."""
        return PRINTS.findall(self.text)


def blocks_of(page):
    blocks = []
    for match in FENCED.finditer(page):
        indent, language, notes, text = match.groups()
        needs = re.search(r"needs=(\S+)", notes)
        line = page.count("\n", 0, match.start(4)) + 1
        text = re.sub(f"^{indent}", "", text, flags=re.MULTILINE)
        blocks.append(Block(line, language, needs[1].split(",") if needs else [], text))
    return blocks
