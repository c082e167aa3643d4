"""lxml's elements, of which Word's documents and PowerPoint's presentations are made."""

import importlib
from typing import Any

from lxml import etree

from mayfly._notebook.codec import Node, Reader, Writer, library_of, register_code

# Each of these modules has a parser that gives the library's elements their classes.
PARSER_MODULES = {"docx": "docx.oxml.parser", "pptx": "pptx.oxml"}


def parser_of(root: Any) -> str:
    """Names the module whose parser made the element, if it is one of the known ones."""
    for library, module in PARSER_MODULES.items():
        if library_of(root) == library:
            return module
    return "lxml.html" if type(root).__module__ == "lxml.html" else "lxml.etree"


def write_element(writer: Writer, element: Any) -> list[Node]:
    """Writes the top of a tree as XML, and any other element as its place in its parent."""
    parent = element.getparent()
    if parent is not None:
        return [writer.write(parent), parent.index(element)]
    module = writer.refer_to(importlib.import_module(parser_of(element)))
    tree = element.getroottree()
    # The whole document has the comments and the type that come before its root.
    text = etree.tostring(
        tree if tree.getroot() is element else element, encoding="utf-8", with_tail=False
    )
    return [module, writer.buffer(text)]


def read_element(reader: Reader, holder: Node, content: Node) -> Any:
    if not isinstance(holder, str):
        return reader.read(holder)[content]
    module = reader.definition(holder)
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
    if hasattr(module, "element_class_lookup"):
        parser.set_element_class_lookup(module.element_class_lookup)
    elif module.__name__ == "lxml.html":
        parser.set_element_class_lookup(module.HtmlElementClassLookup())
    return etree.fromstring(bytes(reader.buffer(content)), parser)


def write_tree(writer: Writer, tree: Any) -> list[Node]:
    return [writer.write(tree.getroot())]


def read_tree(reader: Reader, root: Node) -> Any:
    return etree.ElementTree(reader.read(root))


register_code("lxml.element", lambda v: isinstance(v, etree._Element), write_element, read_element)
register_code("lxml.tree", etree._ElementTree, write_tree, read_tree)
