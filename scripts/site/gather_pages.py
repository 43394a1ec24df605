"""Copies the manual into one folder for MkDocs, in the checkout's layout, so that the same links work in both.

A source file that a page links to becomes a page too.
"""

import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LANGUAGES = {".rs": "rust", ".py": "python", ".c": "c", ".h": "c", ".js": "js", ".wgsl": "wgsl"}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def gather(page: Path, folder: Path) -> None:
    def follow(link: re.Match[str]) -> str:
        source = (page.parent / link[1]).resolve()
        if source.suffix == ".md" or not source.is_file():
            return link[0]
        name = source.relative_to(ROOT)
        if source.suffix in (".png", ".svg", ".webp"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, folder / name)
            return link[0]
        listing = f"````{LANGUAGES.get(source.suffix, 'text')}\n{source.read_text(encoding='utf-8')}\n````"
        write(folder / f"{name}.md", f"---\nsearch:\n  exclude: true\n---\n\n# `{name}`\n\n{listing}\n")
        return f"]({link[1]}.md)"

    text = re.sub(r"\]\(([\w./-]+)\)", follow, page.read_text(encoding="utf-8"))
    # rustdoc hides this line of an example.
    text = re.sub(r"^# Ok::<.*\n", "", text, flags=re.MULTILINE)
    # GitHub needs a bar escaped in a table's code, where MkDocs would show the backslash.
    text = re.sub(r"`[^`\n]+`", lambda code: code[0].replace("\\|", "|"), text)
    write(folder / page.relative_to(ROOT), text)


if __name__ == "__main__":
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        gather(page, Path(sys.argv[1]))
