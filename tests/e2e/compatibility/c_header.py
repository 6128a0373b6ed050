"""What a program that was compiled against a C header depends on, in statements.

The compiler works out sizes, offsets and values, so they are those of this machine.
"""

import re
import subprocess

from pycparser import CParser, c_ast, c_generator

# They stand in for the system's headers, which pycparser cannot read.
KNOWN_TYPES = ["bool", "size_t", *(f"{u}int{n}_t" for u in ("", "u") for n in (8, 16, 32, 64))]


def _descendants(node):
    yield node
    for child in node:
        yield from _descendants(child)


def _run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def _declarations(header):
    text = _run("cc", "-E", "-P", "-", text=re.sub(r"#include <.*>", "", header))
    stand_ins = "".join(f"typedef int {name};" for name in KNOWN_TYPES)
    parsed = CParser().parse(stand_ins + text).ext[len(KNOWN_TYPES) :]
    return [node for node in parsed if not isinstance(node, c_ast.Pragma)]


def _without_parameter_names(declaration):
    for parameters in _descendants(declaration):
        if isinstance(parameters, c_ast.ParamList):
            for node in _descendants(parameters):
                if isinstance(node, c_ast.TypeDecl):
                    node.declname = None
    return declaration


def _evaluate(header, expressions, folder):
    lines = [f'printf("%s is %lld\\n", "{e}", (long long)({e}));' for e in expressions]
    program = "\n".join(["#include <stdio.h>", header, "int main(void) {", *lines, "}"])
    _run("cc", "-x", "c", "-o", folder / "layout", "-", text=program)
    return _run(folder / "layout").splitlines()


def statements(header, folder):
    """`header` is its text, and `folder` is for a program that this builds."""
    found, expressions = set(re.findall(r"^#define TARN_\w+[ (].*", header, re.M)), []
    show = c_generator.CGenerator().visit
    for declaration in _declarations(header):
        for node in _descendants(declaration):
            if isinstance(node, c_ast.Enumerator):
                expressions.append(node.name)
            elif isinstance(node, c_ast.Struct | c_ast.Union) and node.decls:
                # Callers allocate it, so it cannot even grow.
                kind = f"{type(node).__name__.lower()} {node.name}"
                expressions += [f"sizeof({kind})", f"_Alignof({kind})"]
                expressions += [f"offsetof({kind}, {member.name})" for member in node.decls]
                found.update(f"{kind} has {show(member)}" for member in node.decls)
        if declaration.name:
            found.add(show(_without_parameter_names(declaration)))
    return found | set(_evaluate(header, expressions, folder))
