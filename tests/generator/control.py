# SPDX-License-Identifier: MIT
"""Statements that hold other statements, and the choice among all kinds."""

from collections.abc import Callable
from dataclasses import replace

from . import accesses, arrays, hazards, memory
from .hazards import BARRIER
from .scope import Scope, Value, constant
from .tree import Block, Statement, statement

MAX_DEPTH = 4
MAX_TRIPS = 64

# Returns None where it does not apply.
Kind = Callable[[Scope], Statement | None]


def block(scope: Scope, length: int = 0) -> Block:
    shader, members = scope.shader, Block()
    kinds = [kind for kind in shader.weights
             if kind in SIMPLE or (scope.depth < MAX_DEPTH and shader.budget > 0)]
    length = length or scope.pick(1, 1, 2, 2, 3, 4)
    while len(members) < length and (shader.budget > 0 or not members):
        kind = shader.rng.choices(kinds, [shader.weights[kind] for kind in kinds])[0]
        member = arrays.use_array(scope) if scope.chance(0.55) else None
        member = member or kind(scope)
        if member:
            members.append(member)
            shader.budget -= 1
    return members


def branch(scope: Scope) -> Statement:
    condition = scope.condition(scope.chance(0.35))
    if scope.chance(0.2):
        loaded = memory.load(scope)
        condition = Value(f"(({loaded} & 3u) != 0u)", 1, loaded.uniform)
    hint = scope.pick(*[""] * 10, "[[flatten]] ", "[[branch]] ")
    parts: list[str | Block] = [f"{hint}if {condition} {{", block(scope.nested(condition.uniform))]
    if scope.chance(0.4):
        parts += ["} else {", block(scope.nested(condition.uniform))]
    return statement(*parts, "}")


def switch(scope: Scope) -> Statement:
    selector = scope.index(4, scope.chance(0.4))
    parts: list[str | Block] = [f"switch ({selector}) {{"]
    for label in ("case 0u", "case 2u", "default"):
        inner = scope.nested(selector.uniform, structured=False, jumps=())
        parts += [f"{label}: {{", block(inner, 1), scope.pick("} break;", "} break;", "}")]
    return statement(*parts, "}")


def loop_header(scope: Scope, counter: str, trips: Value) -> tuple[str, str, int]:
    """The lines around a loop of at most trips.top + 1 trips, and the counter's largest value."""
    size, i, n = scope.shader.group_size, counter, f"{counter}end"
    hint = scope.pick(*[""] * 6, "[[dont_unroll]] ")
    step = scope.pick(1, 2, 3)
    return scope.pick(
        *[(f"{hint}for (uint {i} = 0u, {n} = {trips}; {i} < {n}; {i}++) {{", "}", trips.top)] * 4,
        (f"for (uint {i} = 1u, {n} = {trips} * {step}u; {i} <= {n}; {i} += {step}u) {{", "}",
         trips.top * step),
        (f"for (uint {i} = {trips}; {i} != 0u; {i}--) {{", "}", trips.top),
        (f"for (int {i}s = int({trips}) - 1; {i}s >= 0; {i}s--) {{ uint {i} = uint({i}s);", "}",
         trips.top),
        (f"{{ uint {i} = 0u, {n} = {trips}; do {{", f"}} while (++{i} < {n}); }}", trips.top),
        (f"for (uint {i} = 0u, {n} = {trips};;) {{ if ({i}++ >= {n}) break;", "}", trips.top),
        *[(f"for (uint {i} = lid, {n} = {trips} * {size - 1}u; {i} < {n}; {i} += {size}u) {{", "}",
           trips.top * size)] * 2 * (not trips.uniform and size > 1))


def loop(scope: Scope, length: int = 0) -> Statement | None:
    most = min(MAX_TRIPS // scope.trips, scope.pick(4, 6, 9, 13))
    if most < 3:
        return None
    trips = scope.index(most, scope.chance(0.6))
    if scope.chance(0.15):
        trips = constant(most - 1)
    elif scope.chance(0.15):
        trips = scope.bounded(memory.load(scope), most)
    trips = replace(trips, uniform=trips.uniform and scope.chance(0.85))

    counter, diverges = scope.shader.name("i"), not trips.uniform or scope.chance(0.2)
    opening, closing, top = loop_header(scope, counter, trips)
    # Stock's nir_opt_barrier_modes() takes a barrier that opens a do loop for the shader's first.
    diverges |= opening.endswith("do {")
    # The counter differs between invocations only if its start does.
    inner = scope.nested(not diverges, Value(counter, top, trips.uniform),
                         trips=scope.trips * (trips.top + 1), jumps_diverge=diverges,
                         structured=scope.structured and not diverges,
                         jumps=("break", "continue") + ("return",) * (
                             "return" in scope.jumps and scope.jumps_diverge and diverges))
    stream = []
    for _ in range(scope.pick(0, 1, 1, 2)):
        pool = memory.table_pool(scope)
        cell = scope.bounded(inner.terms[len(scope.terms)], pool.regions["table"])
        pitch = scope.term(scope.chance(0.7), (pool.regions["table"] - 1) // max(cell.top, 1) + 1)
        if scope.chance(0.4):
            cell = Value(f"({cell} * {pitch})", cell.top * pitch.top,
                         cell.uniform and pitch.uniform)
        first = scope.index(pool.regions["table"] - cell.top, scope.chance(0.5))
        cell = Value(f"({first} + {cell})", first.top + cell.top, first.uniform and cell.uniform)
        stream.append(statement(inner.absorb(memory.load(inner, memory.Site(pool, "table", cell)))))
    body = block(inner, length) if not stream or scope.chance(0.75) else []
    return statement(opening, stream + body if scope.chance(0.5) else body + stream, closing)


def jump(scope: Scope) -> Statement | None:
    if not scope.jumps or not (scope.jumps_diverge or scope.converged):
        return None
    uniform = not scope.jumps_diverge or scope.chance(0.2)
    condition = scope.condition(uniform).text if scope.chance(0.6) else \
        f"(({memory.load(scope, uniform=uniform)} & 3u) == 0u)"
    return statement(f"if {condition} {scope.pick(*scope.jumps)};")


def returning(scope: Scope) -> Scope:
    return replace(scope, converged=False, structured=False, jumps=("return",), jumps_diverge=True)


def call(scope: Scope) -> Statement:
    """A function that may return early. The arrays in scope are passed to it."""
    name = scope.shader.name("f")
    terms = [term for term in scope.terms if term.text.isidentifier() and term.text[-1] == "_"]
    parameters = [f"uint {term}" for term in terms] + [
        f"{'inout ' * array.writable}{array.type()} {array.name}" for array in scope.arrays]
    arguments = [term.text for term in terms] + [array.name for array in scope.arrays]
    inner = returning(scope.nested(False))
    body = block(inner, 1) + [jump(inner) or statement()] + block(inner)
    definition = statement(f"void {name}({', '.join(parameters)}) {{", body, "}")
    scope.shader.functions.append(definition)
    return statement(f"{name}({', '.join(arguments)});")


def leader(scope: Scope) -> Statement | None:
    """One invocation, which may write at uniform addresses."""
    if scope.leading or scope.gathering:
        return None
    inner = scope.nested(False, leading=True)
    if scope.shader.group_size == 1:
        return statement("{", block(inner, 4), "}")
    return statement(f"if (lid == {scope.shader.group_size // 2}u) {{", block(inner, 3), "}")


def gathering(scope: Scope) -> Block:
    """To go between barriers, or before the first."""
    return block(replace(scope.nested(True, gathering=True, jumps=()), sites=[]))


def gather(scope: Scope) -> Statement | None:
    if not scope.converged or scope.gathering:
        return None
    return statement(BARRIER, "{", gathering(scope), "}", BARRIER)


def hand_over(scope: Scope) -> Statement | None:
    """Every invocation takes over another's cells."""
    if not scope.converged or scope.gathering:
        return None
    size = scope.shader.group_size
    return statement(BARRIER, f"me = group * {size}u + (me + {1 + scope.below(size)}u) % {size}u;")


def array_lifetime(scope: Scope) -> Statement | None:
    if len(scope.arrays) > 2 or scope.trips > 12:
        return None
    inner = scope.nested(True)
    new = [arrays.new_array(inner) for _ in range(scope.pick(1, 1, 1, 2))]
    lines = [line for array in new
             for line in (f"{array.type()} {array.name};", *arrays.fill(inner, array))]
    inner.arrays = [*scope.arrays, *new]
    inner.depth = scope.depth
    body = block(inner)
    if scope.chance(0.6):
        body.append(loop(inner, 3) or statement())
    return statement("{", *("   " + line for line in lines), body,
                     [statement(arrays.read_back(inner, array)) for array in new], "}")


# Each kind with its usual weight.
SIMPLE: dict[Kind, float] = {
    accesses.plain_load: 2, accesses.uniform_load: 2, accesses.named_value: 2,
    accesses.plain_store: 3, accesses.update: 1, accesses.interleaving: 2,
    accesses.guarded_loads: 3, accesses.both_sides: 2, accesses.scan: 2, accesses.atomic: 1,
    accesses.before_the_start: 1, accesses.guarded_descriptor: 1, accesses.guarded_pointer: 2,
    accesses.pointer_walk: 1, accesses.linked_list: 1, accesses.subgroup_operation: 1,
    arrays.stack: 0.5, arrays.neighbours: 0.5, arrays.tables: 0.3, arrays.few_in_reach: 0.2,
    jump: 2, hand_over: 0.5,
    hazards.twice: 2, hazards.recurrence: 1.5, hazards.exchange: 1.5, hazards.snapshot: 1,
    hazards.stray_index: 0.5,
}
NESTING: dict[Kind, float] = {
    branch: 4, switch: 0.5, loop: 4, call: 0.7, leader: 1.5, gather: 1, array_lifetime: 2,
}
