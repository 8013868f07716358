"""Wrong versions of a solution, each made by one small change to its syntax tree."""

import ast
import copy

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add, ast.Div],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.Sub],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
}
OPPOSITE = {
    ast.Lt: ast.Gt,
    ast.Gt: ast.Lt,
    ast.LtE: ast.GtE,
    ast.GtE: ast.LtE,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
OFF_BY_ONE = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
CONFUSED = {"sum": "mean", "mean": "sum", "min": "max", "max": "min", "var": "std", "std": "var"}
CONFUSED |= {"all": "any", "any": "all", "zeros": "ones", "ones": "zeros", "argmax": "argmin"}
FORGOTTEN = {"sqrt", "log", "exp", "abs", "gammaln", "cumsum"}
SYMMETRIC = {"min", "max", "minimum", "maximum", "allclose", "isclose", "logaddexp", "convolve"}


def mutants(source, leave=()):
    """Yield (the changed line, the whole program). Functions named in `leave` are not changed."""
    tree = ast.parse(source)
    original = ast.unparse(tree)
    seen = {original}
    for node in list(_nodes(tree, leave)):
        for replacement in _changes(node):
            program = ast.unparse(copy.deepcopy(tree, {id(node): replacement}))
            if program not in seen:
                seen.add(program)
                yield _changed_line(original, program), program


def _nodes(node, leave):
    for child in ast.iter_child_nodes(node):
        is_left = isinstance(child, ast.FunctionDef) and child.name in leave
        is_a_guard = isinstance(child, ast.keyword) and child.arg == "strict"
        if not is_left and not is_a_guard:
            yield child
            yield from _nodes(child, leave)


def _changed_line(original, program):
    lines = zip(original.splitlines(), program.splitlines(), strict=False)
    old, new = next((old.strip(), new.strip()) for old, new in lines if old != new)
    return f"without: {old}" if new == "pass" else new


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _swaps(parts):
    for i in range(len(parts) - 1):
        yield [*parts[:i], parts[i + 1], parts[i], *parts[i + 2 :]]


def _changes(node):
    for operator in OPERATORS.get(type(getattr(node, "op", None)), []):
        yield _with(node, op=operator())
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if isinstance(op, ast.Sub | ast.Div | ast.MatMult):
                yield _with(node, left=right, right=left)
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand):
            yield operand
        case ast.Compare(_, [op], _) if type(op) in OPPOSITE:
            yield _with(node, ops=[OPPOSITE[type(op)]()])
            # A continuous draw equals its threshold with probability 0.
            if type(op) in OFF_BY_ONE and ".random(" not in ast.unparse(node):
                yield _with(node, ops=[OFF_BY_ONE[type(op)]()])
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.parse(str(value + step), mode="eval").body for step in (1, -1))
        case ast.Constant(float(value)):
            yield from map(ast.Constant, {2 * value or 1.0, value / 2})
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Tuple(elts):
            yield from (_with(node, elts=swapped) for swapped in _swaps(elts))
        case ast.Attribute(value, "T"):
            yield value
        case ast.Call():
            yield from _changed_calls(node)
        case ast.Expr(ast.Call()) | ast.Assign([ast.Subscript()]) | ast.If(orelse=[]):
            yield ast.Pass()
        case ast.AugAssign(target, _, value):
            yield from (ast.Pass(), ast.Assign([target], value, lineno=0))


def _changed_calls(call):
    field = "attr" if isinstance(call.func, ast.Attribute) else "id"
    name = getattr(call.func, field, None)
    if name in CONFUSED:
        yield _with(call, func=_with(call.func, **{field: CONFUSED[name]}))
    if name in FORGOTTEN:
        yield call.args[0] if call.args else call.func.value
    if name == "copy" and not call.args:
        yield call.func.value
    if name not in SYMMETRIC:
        yield from (_with(call, args=swapped) for swapped in _swaps(call.args))
    for keyword in call.keywords:
        if keyword.arg != "strict":
            yield _with(call, keywords=[other for other in call.keywords if other is not keyword])
