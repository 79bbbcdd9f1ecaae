"""Prints a crate's public API, one sorted line per item, from rustdoc's JSON.

usage: list_api.py CRATE.json
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = Any
AUTO_TRAITS = {"Send", "Sync"}


def listed(parts: Iterable[str], before: str = "", after: str = "") -> str:
    text = ", ".join(parts)
    return before + text + after if text else ""


def variant(node: Json) -> tuple[str, Json]:
    """The name and the content of a serialized Rust enum."""
    return (node, None) if isinstance(node, str) else next(iter(node.items()))


def path(node: Json) -> str:
    name: str = node["path"].split("::")[-1]
    match variant(node["args"] or "none"):
        case "angle_bracketed", body:
            constraints = [f"{c['name']} = {source(c['binding'])}" for c in body["constraints"]]
            return name + listed([*map(source, body["args"]), *constraints], "<", ">")
        case "parenthesized", body:
            return f"{name}({listed(map(source, body['inputs']))}){returned(body)}"
    return name


def returned(signature: Json) -> str:
    return f" -> {source(signature['output'])}" if signature["output"] else ""


def bounds(nodes: Json) -> str:
    return " + ".join(map(source, nodes))


def source(node: Json) -> str:
    """A type, a bound or a generic argument, as Rust spells it."""
    match variant(node):
        case "primitive" | "generic" | "lifetime" | "outlives", name:
            return str(name)
        case "type" | "equality", inner:
            return source(inner)
        case "const" | "constant", body:
            return str(body["expr"])
        case "resolved_path", body:
            return path(body)
        case "trait_bound", body:
            return ("?" if body["modifier"] == "maybe" else "") + path(body["trait"])
        case "use", captured:
            return f"use<{listed(variant(each)[1] for each in captured)}>"
        case "impl_trait" | "constraint", body:
            return f"impl {bounds(body)}"
        case "dyn_trait", body:
            return "dyn " + " + ".join(path(each["trait"]) for each in body["traits"])
        case "tuple", body:
            return f"({listed(map(source, body))})"
        case "slice", inner:
            return f"[{source(inner)}]"
        case "array", body:
            return f"[{source(body['type'])}; {body['len']}]"
        case "borrowed_ref", body:
            lifetime = f"{body['lifetime']} " if body["lifetime"] else ""
            return f"&{lifetime}{'mut ' * body['is_mutable']}{source(body['type'])}"
        case "function_pointer", body:
            inputs = listed(source(each) for _, each in body["sig"]["inputs"])
            return f"fn({inputs}){returned(body['sig'])}"
        case "qualified_path", body:
            return f"{source(body['self_type'])}::{body['name']}"
        case "bound_predicate", body:
            return f"{source(body['type'])}: {bounds(body['bounds'])}"
    raise SystemExit(f"list_api.py cannot spell {node}")


def generics(node: Json) -> str:
    parts = []
    for parameter in node["params"]:
        _, body = variant(parameter["kind"])
        if not body.get("is_synthetic"):
            limits = bounds(body.get("bounds", []))
            parts.append(parameter["name"] + (f": {limits}" if limits else ""))
    return listed([*parts, *map(source, node["where_predicates"])], "<", ">")


def function(name: str, body: Json) -> str:
    inputs = listed(
        source(each).replace("Self", "self") if label == "self" else source(each)
        for label, each in body["sig"]["inputs"]
    )
    keyword = "const fn" if body["header"]["is_const"] else "fn"
    return f"{name}: {keyword}{generics(body['generics'])}({inputs}){returned(body['sig'])}"


class Crate:
    def __init__(self, document: Json) -> None:
        self.index = {int(key): item for key, item in document["index"].items()}

    def members(self, parent: str, ids: Iterable[int | None]) -> Iterator[str]:
        for item in (self.index[each] for each in ids if each in self.index):
            yield from self.lines(parent, item["name"], item)

    def fields(self, name: str, kind: Json) -> Iterator[str]:
        _, body = variant(kind)
        yield from self.members(name, body["fields"] if isinstance(body, dict) else body or [])

    def implementations(self, name: str, ids: Iterable[int]) -> Iterator[str]:
        traits = set()
        for body in (self.index[each]["inner"]["impl"] for each in ids):
            if not body["trait"]:
                yield from self.members(name, body["items"])
            elif not body["blanket_impl"] and not body["is_negative"]:
                trait = path(body["trait"])
                if not body["is_synthetic"] or trait in AUTO_TRAITS:
                    traits.add(trait)
        for trait in traits - {"StructuralPartialEq", "TrivialClone"}:
            yield f"{name}: impl {trait}"

    def lines(self, parent: str, label: str, item: Json) -> Iterator[str]:
        name = f"{parent}::{label}" if parent else label
        mark = " #[non_exhaustive]" if "non_exhaustive" in item["attrs"] else ""
        match variant(item["inner"]):
            case "module", body:
                yield from self.members(name, body["items"])
            case "use", body if body["id"] not in self.index:
                yield f"{parent}::{'*' if body['is_glob'] else body['name']}: use {body['source']}"
            case "use", body if body["is_glob"]:
                yield from self.lines("", parent, self.index[body["id"]])
            case "use", body:
                yield from self.lines(parent, body["name"], self.index[body["id"]])
            case "function", body:
                yield function(name, body) + ("" if body["has_body"] else ";")
            case "struct", body:
                shape = variant(body["kind"])[1] or []
                closed = shape["has_stripped_fields"] if isinstance(shape, dict) else None in shape
                yield f"{name}: struct{generics(body['generics'])}{' { .. }' * closed}{mark}"
                yield from self.fields(name, body["kind"])
                yield from self.implementations(name, body["impls"])
            case "enum", body:
                yield f"{name}: enum{generics(body['generics'])}{mark}"
                yield from self.members(name, body["variants"])
                yield from self.implementations(name, body["impls"])
            case "variant", body:
                yield f"{name}: variant{mark}"
                yield from self.fields(name, body["kind"])
            case "trait", body:
                yield f"{name}: trait{generics(body['generics'])} {bounds(body['bounds'])}".strip()
                yield from self.members(name, body["items"])
                for each in body["implementations"]:
                    yield f"{name}: for {source(self.index[each]['inner']['impl']['for'])}"
            case "struct_field", body:
                yield f"{name}: field {source(body)}"
            case "constant" | "assoc_const" | "type_alias" as kind, body:
                yield f"{name}: {'type' if kind == 'type_alias' else 'const'} {source(body['type'])}"
            case kind, _:
                yield f"{name}: {kind}"


def main(file: str) -> None:
    document = json.loads(Path(file).read_text())
    lines = Crate(document).members("", [document["root"]])
    print("\n".join(sorted(set(lines), key=lambda line: line.split(": ", 1))))


if __name__ == "__main__":
    main(sys.argv[1])
