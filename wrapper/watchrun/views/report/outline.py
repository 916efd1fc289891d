"""A run's report as a tree of plain elements, so that the page shows it without parsing markup."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from watchrun.runs.directory import Run
from watchrun.views.report.markdown import render
from watchrun.views.report.summary import summarise

Node = str | tuple[str, list["Node"]]


def report_text(run: Run) -> str:
    """It runs git, so it can take a moment."""
    return render(summarise(run))


def parser() -> MarkdownIt:
    """Only what a report is written with: no text of a worker's can become a link or an image."""
    return MarkdownIt("zero").enable(
        ["heading", "list", "fence", "backticks", "emphasis", "escape", "newline"]
    )


def outline(run: Run) -> list[Node]:
    return _nodes(SyntaxTreeNode(parser().parse(report_text(run))))


def _nodes(parent: SyntaxTreeNode) -> list[Node]:
    nodes: list[Node] = []
    for node in parent.children:
        if node.type in ("fence", "code_inline"):
            nodes.append(("pre" if node.type == "fence" else "code", [node.content]))
        elif node.type == "inline" or node.hidden:
            nodes += _nodes(node)
        elif node.children:
            nodes.append((node.tag, _nodes(node)))
        else:
            nodes.append(node.content)
    return nodes
