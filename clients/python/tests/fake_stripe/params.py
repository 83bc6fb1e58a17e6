"""Decodes a form, and checks it against the SDK's types, which are generated from Stripe's OpenAPI document."""

import ast
import inspect
import re
from functools import cache
from urllib.parse import parse_qsl

import stripe.params


class Refusal(Exception):
    def __init__(self, message, code=None, status=400, kind="invalid_request_error"):
        self.status = status
        self.body = {"error": {"type": kind, "message": message, "code": code}}


def decode(form):
    fields = {}
    for name, value in parse_qsl(form, keep_blank_values=True):
        *path, last = re.findall(r"[^\[\]]+", name)
        within = fields
        for part in path:
            within = within.setdefault(part, {})
        within[last] = value
    return _with_lists(fields)


def _with_lists(value):
    if not isinstance(value, dict):
        return value
    items = {name: _with_lists(item) for name, item in value.items()}
    return list(items.values()) if "0" in items else items


@cache
def _annotations(schema):
    [declared] = ast.parse(inspect.getsource(getattr(stripe.params, schema))).body
    return {each.target.id: ast.unparse(each.annotation) for each in declared.body if isinstance(each, ast.AnnAssign)}


def checked(fields, schema, longest):
    """With integers and booleans as such. `longest` has the limits of texts, which the SDK's types leave out."""
    annotations = _annotations(schema)
    for name, annotation in annotations.items():
        if not annotation.startswith("NotRequired") and name not in fields:
            raise Refusal(f"Missing required param: {name}.", "parameter_missing")
    if unknown := fields.keys() - annotations.keys():
        raise Refusal(f"Received unknown parameter: {min(unknown)}", "parameter_unknown")
    return {name: _value(name, value, annotations[name], longest) for name, value in fields.items()}


def _value(name, value, annotation, longest):
    if name == "metadata":
        if len(value) > 50 or any(len(key) > 40 or len(text) > 500 for key, text in value.items()):
            raise Refusal("Metadata can have 50 keys of 40 characters, with values of 500.")
        return value
    if nested := re.search(r"\w+Params\w+", annotation):
        if isinstance(value, list):
            return [checked(each, nested[0], longest) for each in value]
        if isinstance(value, dict):
            return checked(value, nested[0], longest)
    if annotation == "NotRequired[int]":
        if not re.fullmatch(r"-?\d+", value):
            raise Refusal(f"Invalid integer: {value}", "parameter_invalid_integer")
        return int(value)
    if annotation == "NotRequired[bool]":
        return {"true": True, "false": False}[value.lower()]
    if ("Literal" in annotation or value == "") and f"'{value}'" not in annotation:
        raise Refusal(f"Invalid {name}: {value!r}")
    if len(value) > longest.get(name, 5000):
        raise Refusal(f"Invalid string: {name} is too long")
    return value
