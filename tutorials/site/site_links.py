"""Links written for GitHub lead to pages of the site, and each equation leads to its code.

A linked file or folder that is not a document gets a page. A link that leads nowhere is a warning.
"""

import os
import re
import shutil
from html import escape
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from docutils import nodes
from site_sources import definition, highlighted, labelled_line
from sphinx.util import logging

LABEL = re.compile(r"\\text\{(\([a-z]+\.\d+\))\}")
log = logging.getLogger(__name__)
links = []  # (the path it leads to, its anchor, where it stands)


def is_text(path):
    try:
        return "\0" not in path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return False


def address(app, path):
    """Where a path of the repository is, from the top of the site."""
    name = path.relative_to(app.srcdir).as_posix()
    if path.is_dir():
        readme = path / "README.md"
        return address(app, readme) if readme.exists() else f"{name}/index.html"
    docname = app.env.path2doc(path)
    if docname in app.env.found_docs:
        return f"{docname}.html"
    return f"{name}.html" if is_text(path) else name


def href(app, path, folder):
    return quote(Path(os.path.relpath(app.srcdir / address(app, path), folder)).as_posix())


def local_links(start, folder, **where):
    for node in start.findall(nodes.reference, **where):
        url = urlsplit(node.get("refuri", ""))
        if "refuri" in node and not url.scheme and not url.netloc:
            yield node, url.path and (folder / unquote(url.path)).resolve(), unquote(url.fragment)


def use_githubs_anchors(app, doctree):
    for section in doctree.findall(nodes.section):
        section["ids"] = [section.get("slug") or section["ids"][0]]


def link_equations(app, doctree):
    """Under an equation go its lines: in the next file linked, and in the standalone files."""
    folder, package = Path(doctree["source"]).parent, app.srcdir / "scratchtopics"
    standalone = sorted(package.glob("standalone/[a-z]*.py"))
    for block in list(doctree.findall(nodes.math_block)):
        for label in reversed(LABEL.findall(block.astext())):
            lines = {}
            for node, path, _ in local_links(block, folder, siblings=True, ascend=True):
                if path and path.suffix == ".py" and path.is_file() and path not in standalone:
                    lines[path] = labelled_line(path, label, definition(path, node.astext()))
                    if lines[path]:
                        break
            lines |= {path: labelled_line(path, label) for path in standalone}
            note = nodes.paragraph("", f"{label} in the code:", classes=["equation-code"])
            for path, line in lines.items():
                if line:
                    link = f"{Path(os.path.relpath(path, folder)).as_posix()}#L{line}"
                    text = f"{path.parent.name}/{path.name}:{line}"
                    note += [nodes.Text(" "), nodes.reference("", text, refuri=link)]
            if not any(lines.values()):
                log.warning(f"no file linked below {label} has that label", location=block)
            block.parent.insert(block.parent.index(block) + 1, note)


def resolve_links(app, doctree):
    page = Path(doctree["source"])
    for node, path, anchor in local_links(doctree, page.parent):
        path = path or page
        if not (path.exists() and path.is_relative_to(app.srcdir)):
            log.warning(f"broken link: {node['refuri']}", location=node)
            continue
        if lines := re.fullmatch(r"L(\d+)(-L\d+)?", anchor):
            anchor = f"L-{lines[1]}"
        elif path.suffix == ".py" and not anchor and isinstance(node.next_node(), nodes.literal):
            anchor = next((f"L-{line}" for line in definition(path, node.astext())), "")
        node["refuri"] = href(app, path, page.parent) + (anchor and f"#{anchor}")
        links.append((path, anchor, logging.get_node_location(node)))


def linked_pages(app):
    waiting, made = [path for path, _, _ in links], {f"{name}.html" for name in app.env.found_docs}
    while waiting:
        path = waiting.pop()
        if (target := address(app, path)) in made:
            continue
        made.add(target)
        if path.is_dir():
            inside = sorted(p for p in path.glob("[!.]*") if p.name != "__pycache__")
            waiting += inside
            items = (f'<li><a href="{href(app, p, path)}">{escape(p.name)}</a>' for p in inside)
            body = f"<ul>{''.join(items)}</ul>"
        elif is_text(path):
            body = highlighted(path)
        else:
            (app.outdir / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, app.outdir / target)
            continue
        title = escape(path.relative_to(app.srcdir).as_posix())
        context = {"title": title, "body": f"<h1><code>{title}</code></h1>{body}"}
        yield target.removesuffix(".html"), context, "page.html"


def check_anchors(app, error):
    for path, anchor, location in [] if error else links:
        target = address(app, path)
        if anchor and f' id="{anchor}"'.encode() not in (app.outdir / target).read_bytes():
            log.warning(f"broken anchor: {target}#{anchor}", location=location)


def setup(app):
    app.connect("doctree-read", use_githubs_anchors, priority=100)  # before the contents are listed
    app.connect("doctree-read", link_equations)
    app.connect("doctree-read", resolve_links)
    app.connect("html-collect-pages", linked_pages)
    app.connect("build-finished", check_anchors)
    return {"parallel_read_safe": False}  # `links` is filled while reading
