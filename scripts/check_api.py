#!/usr/bin/env python3
"""Holds the public Rust API to the lists in `tests/api/`. Run `cargo doc` first, as `.ci/run` does.

It reads rustdoc's pages, because most items are re-exported from an internal crate, where tools that
read rustdoc's JSON do not follow them. `--add` puts new items in the lists, and never removes one.
"""

import html
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATES = ["gpureel", "gpureel_vello"]
KINDS = ["constant", "enum", "fn", "macro", "struct", "trait", "type"]


def plain(markup: str) -> str:
    text = html.unescape(re.sub(r"<[^>]*>", "", re.sub("</?div", " <div", markup)))
    return (
        " ".join(text.replace("ⓘ", "").split()).replace("( ", "(").replace(", )", ")")
    )


def items(page: Path) -> Iterator[str]:
    kind, name, _ = page.name.split(".")
    own = page.read_text(encoding="utf-8").split('id="blanket-implementations"')[0]
    own, _, automatic = own.partition('id="synthetic-implementations"')
    # What follows from `Deref` is the standard library's.
    own = re.sub(r'(?s)id="deref-methods.*?(?=id="trait-implementations")', "", own)
    inherent, _, traits = own.partition('id="trait-implementations"')
    declaration = plain(
        re.findall(r'(?s)<pre class="rust item-decl">(.*?)</pre>', own)[0]
    )
    yield declaration.split(" {")[0] if kind in ("enum", "struct") else declaration
    members = re.findall(r'(?s)<h[34] class="code-header">(.*?)</h[34]>', inherent)
    if kind != "trait":
        members = [member for member in members if not member.startswith("impl")]
    fields = re.findall(
        r'(?s)<span id="variant\.(\w+)\.field\..*?<code>(.*?)</code>', inherent
    )
    members += [f"{variant} {{ {field} }}" for variant, field in fields]
    members += re.findall(
        r'(?s)class="structfield section-header">.*?<code>(.*?)</code>', inherent
    )
    members += re.findall(r'(?s)<h3 class="code-header">(.*?)</h3>', traits)
    yield from (
        f"{name}: {plain(member)}" for member in members if "Structural" not in member
    )
    for header in map(
        plain, re.findall(r'(?s)<h3 class="code-header">(.*?)</h3>', automatic)
    ):
        if re.search(r" (Send|Sync) for ", header):
            yield f"{name}: {header}"


def main() -> int:
    docs = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "doc"
    status = 0
    for crate in CRATES:
        pages = [
            page for kind in KINDS for page in (docs / crate).glob(f"{kind}.*.html")
        ]
        # A macro's second page only redirects.
        found = {item for page in pages if "!" not in page.name for item in items(page)}
        path = ROOT / "tests" / "api" / f"{crate}.txt"
        promised = set(path.read_text(encoding="utf-8").splitlines())
        if sys.argv[1:] == ["--add"]:
            promised |= found
            path.write_text(
                "".join(f"{item}\n" for item in sorted(promised)), encoding="utf-8"
            )
        for item in sorted(promised - found):
            print(f"{crate}: promised, but gone or changed: {item}")
        for item in sorted(found - promised):
            print(f"{crate}: new; to promise it for good, run this with --add: {item}")
        status |= found != promised
    return status


if __name__ == "__main__":
    sys.exit(main())
