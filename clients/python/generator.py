"""Turns the OpenAPI document on standard input into models.py and api.py. Run it through `generate`."""

import json
import keyword
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PACKAGE = Path(__file__).parent / "src/snug"
NOTICE = "# Generated from the OpenAPI document by proto/generate. Do not edit.\n"
SCALARS = {"string": "str", "integer": "int", "boolean": "bool", "null": "None"}
CSV_OPTIONS = {"format", "escape", "all_pages"}

MODELS_HEAD = '''"""The bodies of Snug's requests and replies."""

from decimal import Decimal
from typing import Any, Literal, Required, TypeAlias, TypedDict

from ._amounts import Amount
'''
API_HEAD = '''"""A method for each of Snug's routes. It makes one attempt, and returns the reply's `data`."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, cast

from . import models
from ._wire import Call, path
'''
API_CLASS = """
class {name}:
    def __init__(self, send: Callable[[Call], {result}]) -> None:
        self._send = send
"""


class Models:
    """Defines each schema when it is first used, and so after those that it refers to."""

    def __init__(self, schemas: Json) -> None:
        self.schemas = schemas
        self.definitions: dict[str, str] = {}
        # Replies hold Decimals. What is only ever sent takes any exact amount.
        self.number = "Decimal"

    def type_of(self, schema: Json, prefix: str = "") -> str:
        if schema.keys() <= {"description"}:
            return "Any"
        if "$ref" in schema:
            return prefix + self.define(referred(schema))
        if "oneOf" in schema:
            return " | ".join(self.type_of(choice, prefix) for choice in schema["oneOf"])
        if "enum" in schema:
            return f"Literal{schema['enum']}"
        match schema["type"]:
            case list(kinds):
                return " | ".join(self.type_of({**schema, "type": kind}, prefix) for kind in kinds)
            case "array":
                return f"list[{self.type_of(schema['items'], prefix)}]"
            case "object":
                return f"dict[str, {self.type_of(schema['additionalProperties'], prefix)}]"
            case "number":
                return self.number
            case kind:
                return SCALARS[kind]

    def define(self, key: str) -> str:
        name = "".join(word[0].upper() + word[1:] for word in re.split("[._]", key))
        if name not in self.definitions:
            self.definitions[name] = self.definition(name, self.schemas[key])
        return name

    def definition(self, name: str, schema: Json) -> str:
        if "enum" in schema or "oneOf" in schema:
            return f"{name}: TypeAlias = {self.type_of(schema)}"
        fields = {}
        for field, value in self.properties(schema).items():
            kind = self.type_of(value)
            fields[field] = f"Required[{kind}]" if field in schema.get("required", []) else kind
        if not fields or any(map(keyword.iskeyword, fields)):
            entries = ", ".join(f"{field!r}: {kind}" for field, kind in fields.items())
            return f"{name} = TypedDict({name!r}, {{{entries}}}, total=False)"
        lines = "".join(f"\n    {field}: {kind}" for field, kind in fields.items())
        return f"class {name}(TypedDict, total=False):{lines}"

    def properties(self, schema: Json) -> Json:
        """Its own, and those of whatever is flattened into it."""
        if "$ref" in schema:
            return self.properties(self.schemas[referred(schema)])
        found = dict(schema.get("properties", {}))
        for part in schema.get("allOf", []) + schema.get("oneOf", []):
            found |= self.properties(part)
        return found


def referred(schema: Json) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def argument_of(parameter: Json) -> str:
    name = str(parameter["name"]).lower().replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


@dataclass
class Route:
    method: str
    template: str
    operation: Json
    csv: bool = False

    @property
    def name(self) -> str:
        return str(self.operation["operationId"]) + ("_csv" if self.csv else "")

    @property
    def content(self) -> Json:
        """Of its first status, which is the usual success."""
        responses = self.operation["responses"]
        return dict(responses[min(responses)].get("content", {}))

    def result(self, models: Models) -> str:
        if self.csv:
            return "str"
        if not self.content:
            return "object"
        key = referred(self.content["application/json"]["schema"])
        return "models." + models.define(key.removeprefix("Envelope_"))

    def options(self) -> list[Json]:
        hidden = set()
        if "text/csv" in self.content:
            hidden = {"format"} if self.csv else CSV_OPTIONS
        listed = self.operation.get("parameters", [])
        return [option for option in listed if option["in"] != "path" and option["name"] not in hidden]

    def source(self, models: Models, asynchronous: bool) -> str:
        names = re.findall(r"{(\w+)}", self.template)
        arguments = ["self", *(f"{name}: str" for name in names)]
        call = [repr(self.method.upper()), f"path({', '.join([repr(re.sub('{[^}]+}', '{}', self.template)), *names])})"]
        if body := self.operation.get("requestBody"):
            arguments.append("body: " + models.type_of(body["content"]["application/json"]["schema"], "models."))
            call.append("body")

        sent: dict[str, list[str]] = {"query": ["'format': 'csv'"] if self.csv else [], "header": []}
        if self.options():
            arguments.append("*")
        for option in self.options():
            kind = models.type_of(option["schema"], "models.").removesuffix(" | None")
            arguments.append(f"{argument_of(option)}: {kind} | None = None")
            sent[option["in"]].append(f"{option['name']!r}: {argument_of(option)}")
        for place, field in [("query", "query"), ("header", "headers")]:
            if sent[place]:
                call.append(f"{field}={{{', '.join(sent[place])}}}")

        define, wait = ("async def", "await ") if asynchronous else ("def", "")
        return f'''
    {define} {self.name}({", ".join(arguments)}) -> {self.result(models)}:
        """{self.operation.get("summary", self.name)}"""
        call = Call({", ".join(call)})
        return cast({self.result(models)}, {wait}self._send(call))
'''


def routes_of(document: Json) -> list[Route]:
    routes = []
    for template, item in document["paths"].items():
        for method in sorted(item.keys() - {"parameters"}):
            route = Route(method, template, item[method])
            routes.append(route)
            if "text/csv" in route.content:
                routes.append(Route(method, template, item[method], csv=True))
    return routes


def sources(document: Json) -> dict[str, str]:
    routes = routes_of(document)
    models = Models(document["components"]["schemas"])
    for route in routes:
        route.result(models)
    models.number = "Amount"

    api = API_HEAD
    for name, result, asynchronous in [("Api", "Any", False), ("AsyncApi", "Awaitable[Any]", True)]:
        api += API_CLASS.format(name=name, result=result)
        api += "".join(route.source(models, asynchronous) for route in routes)
    return {"models.py": "\n\n".join([MODELS_HEAD, *models.definitions.values()]), "api.py": api}


def formatted(source: str, file: Path) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--no-cache", "--stdin-filename", str(file)]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def main() -> None:
    for name, source in sources(json.load(sys.stdin)).items():
        file = PACKAGE / name
        file.write_text(formatted(NOTICE + source, file), encoding="utf-8")


if __name__ == "__main__":
    main()
