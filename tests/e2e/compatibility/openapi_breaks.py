"""Finds what a program that was written against one OpenAPI file would miss in another.

A request that was valid must stay valid. A reply must keep its fields and their types, but may
gain fields and values of enums.
"""

import functools
import math

METHODS = ("get", "put", "post", "patch", "delete", "head")
LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
UNDERSTOOD = {
    *("type", "enum", "const", "oneOf", "anyOf", "default"),
    *("properties", "required", "additionalProperties", "items"),
    *("title", "description", "examples", "deprecated"),
    *LOWER_LIMITS,
    *UPPER_LIMITS,
}
EVERY_TYPE = ["null", "boolean", "integer", "number", "string", "array", "object"]


def _resolved(spec, node):
    while "$ref" in node:
        target = functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], spec)
        node = target | {key: value for key, value in node.items() if key != "$ref"}
    return node


def _types(schema):
    named = schema.get("type", EVERY_TYPE)
    types = {named} if isinstance(named, str) else set(named)
    return types | ({"integer"} if "number" in types else set())


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _alternatives(schema):
    """Each carries the keywords that stand beside the choice."""
    shared = {key: value for key, value in schema.items() if key not in ("oneOf", "anyOf")}
    return [shared | one for one in schema.get("oneOf") or schema.get("anyOf") or [{}]]


class Comparison:
    def __init__(self, old, new):
        self.old, self.new, self.under_way = old, new, []

    def resolved(self, old, new):
        return _resolved(self.old, old), _resolved(self.new, new)

    def routes(self):
        for name, scheme in self.old["components"].get("securitySchemes", {}).items():
            found = self.new["components"].get("securitySchemes", {}).get(name, {})
            if any(found.get(key) != scheme.get(key) for key in ("type", "scheme")):
                yield f"the security scheme {name} has changed"
        for path, old in self.old["paths"].items():
            new = self.new["paths"].get(path, {})
            for method in (method for method in METHODS if method in old):
                at = f"{method.upper()} {path}"
                if method not in new:
                    yield f"{at} is gone"
                    continue
                yield from self.parameters(at, [old, old[method]], [new, new[method]])
                yield from self.operation(at, old[method], new[method])

    def operation(self, at, old, new):
        # The operationId names the call in the audit log and in metrics.
        if old.get("operationId") != new.get("operationId"):
            yield f"{at} has another operationId"
        if more := set(new.get("x-needs", [])) - set(old.get("x-needs", [])):
            yield f"{at} also needs {sorted(more)}"
        security = new.get("security", self.new.get("security"))
        if security and security != old.get("security", self.old.get("security")):
            yield f"{at} asks for other credentials"

        old_body, new_body = self.resolved(old.get("requestBody", {}), new.get("requestBody", {}))
        if new_body.get("required") and not old_body.get("required"):
            yield f"{at} body is newly required"
        yield from self.content(f"{at} body", old_body, new_body, is_request=True)
        for status, response in old["responses"].items():
            if status in new["responses"]:
                yield from self.response(f"{at} {status}", response, new["responses"][status])
            else:
                yield f"{at} {status} is gone"

    def parameters(self, at, old_owners, new_owners):
        def by_name(spec, owners):
            listed = [_resolved(spec, p) for owner in owners for p in owner.get("parameters", [])]
            return {f"{p['in']} {p['name']}": p for p in listed}

        old, new = by_name(self.old, old_owners), by_name(self.new, new_owners)
        for name in old:
            if name in new:
                schemas = old[name].get("schema", {}), new[name].get("schema", {})
                yield from self.schema(f"{at} {name}", *schemas, is_request=True)
            else:
                yield f"{at} {name} is gone"
        for name in new:
            if new[name].get("required") and not old.get(name, {}).get("required"):
                yield f"{at} {name} is newly required"

    def response(self, at, old, new):
        old, new = self.resolved(old, new)
        for name in old.get("headers", {}).keys() - new.get("headers", {}).keys():
            yield f"{at} header {name} is gone"
        yield from self.content(at, old, new, is_request=False)

    def content(self, at, old, new, is_request):
        for kind, media in old.get("content", {}).items():
            if kind in new.get("content", {}):
                schemas = media.get("schema", {}), new["content"][kind].get("schema", {})
                yield from self.schema(at, *schemas, is_request)
            else:
                yield f"{at} {kind} is gone"

    def schema(self, at, old, new, is_request):
        old, new = self.resolved(old, new)
        if (old, new) in self.under_way:
            return []  # a schema that holds itself
        self.under_way.append((old, new))
        if {"oneOf", "anyOf"} & {*old, *new}:
            breaks = list(self.choice(at, old, new, is_request))
        else:
            breaks = [
                *self.value(at, old, new, is_request),
                *self.members(at, old, new, is_request),
            ]
        self.under_way.pop()
        return breaks

    def choice(self, at, old, new, is_request):
        """Each old alternative needs a new one that serves. The nearest miss is reported."""
        for was in _alternatives(old):
            tried = (self.schema(at, was, now, is_request) for now in _alternatives(new))
            yield from min(tried, key=len)

    def value(self, at, old, new, is_request):
        narrow, wide = (old, new) if is_request else (new, old)
        if not _types(narrow) <= _types(wide):
            yield f"{at} has another type"
        old_values, new_values = _values(old), _values(new)
        if new_values is not None and old_values is not None:
            yield from (f"{at} has lost {v!r}" for v in old_values if v not in new_values)
        elif new_values is not None and is_request:
            yield f"{at} takes only {new_values}"
        if "default" in old and old["default"] != new.get("default"):
            yield f"{at} has another default"
        # Any keyword that this file does not know may narrow a request, or change a reply.
        for key in (new if is_request else old).keys() - UNDERSTOOD:
            if old.get(key) != new.get(key):
                yield f"{at} has another {key}"
        if is_request:
            raised = [k for k in LOWER_LIMITS if new.get(k, -math.inf) > old.get(k, -math.inf)]
            lowered = [k for k in UPPER_LIMITS if new.get(k, math.inf) < old.get(k, math.inf)]
            yield from (f"{at} has a narrower {key}" for key in raised + lowered)

    def members(self, at, old, new, is_request):
        for name, was in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.schema(f"{at}.{name}", was, new["properties"][name], is_request)
            else:
                yield f"{at}.{name} is gone"
        before, after = set(old.get("required", [])), set(new.get("required", []))
        if is_request:
            yield from (f"{at}.{name} is newly required" for name in after - before)
        else:
            yield from (f"{at}.{name} may be missing" for name in before - after)

        for key, step in (("items", "[]"), ("additionalProperties", ".*")):
            was, now = old.get(key, True), new.get(key, True)
            if now is False and was is not False and is_request:
                yield f"{at}{step} is refused"
            elif was is not False and now is not False and (key in old or key in new):
                was, now = ({} if schema is True else schema for schema in (was, now))
                yield from self.schema(at + step, was, now, is_request)


def breaks(old, new):
    return list(Comparison(old, new).routes())
