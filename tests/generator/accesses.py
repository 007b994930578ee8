# SPDX-License-Identifier: MIT
"""Statements without blocks: the patterns of loads and stores that the passes look for."""

from dataclasses import replace

from . import memory
from .buffers import NamedView, PointerView, new_binding, qualifiers
from .memory import Site, load, store
from .scope import Scope, Value
from .tree import Statement, statement

NODES = 64


def plain_load(scope: Scope) -> Statement:
    return statement(scope.absorb(load(scope)))


def uniform_load(scope: Scope) -> Statement:
    return statement(scope.absorb(load(scope, uniform=True)))


def named_value(scope: Scope) -> Statement:
    """A value that is used later, perhaps after the memory it came from has changed."""
    uniform = scope.chance(0.4)
    value = load(scope, uniform=uniform) if scope.chance(0.7) else scope.value(uniform)
    if scope.chance(0.5):
        value = scope.bounded(value, scope.pick(4, 8, 64, 200))
    name = scope.shader.name("t")
    scope.terms.append(Value(name, value.top, value.uniform))
    return statement(f"uint {name} = {value};")


def plain_store(scope: Scope) -> Statement | None:
    site = memory.writable_site(scope)
    if not site:
        return None
    return statement(store(scope, site, load(scope) if scope.chance(0.4) else scope.value()))


def update(scope: Scope) -> Statement | None:
    site = memory.writable_site(scope)
    if not site:
        return None
    return statement(store(scope, site, Value(f"({load(scope, site)} + {load(scope)})")))


def interleaving(scope: Scope) -> Statement | None:
    """Loads and stores close together, on a few cells."""
    sites = [site for site in (memory.writable_site(scope) for _ in range(2)) if site]
    if not sites:
        return None
    tables = [memory.table_site(scope, scope.chance(0.5)) for _ in range(2)]
    steps = [store(scope, scope.pick(*sites), scope.value()) if scope.chance(0.45) else
             scope.absorb(load(scope, scope.pick(*sites, *tables)).text)
             for _ in range(3 + scope.below(5))]
    return statement([statement(f"if {scope.condition()} " * scope.chance(0.15) + step)
                      for step in steps])


def guarded_load(scope: Scope) -> str:
    """Often the guard is all that keeps the load in range."""
    if scope.chance(0.5):
        condition = scope.condition(scope.chance(0.25))
        value = load(scope.nested(False))
        return scope.pick(f"if {condition} {scope.absorb(value.text)}",
                          scope.absorb(f"({condition} ? {value} : {scope.pick('0u', 'lid')})"),
                          f"if ({condition} && ({value} & 1u) == 0u) v3 += 9u;")

    pool, uniform = memory.table_pool(scope), scope.chance(0.25)
    cells = pool.regions["table"]
    near = scope.index(2 * cells, uniform)
    index = scope.pick(near.text, f"({near} - {cells // 4}u)",
                       f"({scope.condition(uniform)} ? {near} : {scope.value(uniform)} | 4096u)")
    value = load(scope, Site(pool, "table", Value("n", cells - 1, uniform)))
    guard = scope.pick(f"n < {cells}u", f"n < {cells}u + zero", f"int(n) >= 0 && int(n) < {cells}")
    return f"{{ uint n = {index}; if ({guard}) {scope.absorb(value.text)} }}"


def guarded_loads(scope: Scope) -> Statement:
    return statement([statement(guarded_load(scope)) for _ in range(scope.pick(1, 2, 2, 3, 4))])


def both_sides(scope: Scope) -> Statement:
    """Each side of a branch loads from one pool, perhaps after a store."""
    site = memory.readable_site(scope)
    other = site if site.region != "table" or scope.chance(0.3) else \
        replace(site, cell=scope.index(site.pool.regions["table"]))
    sides = []
    for place in (site, other):
        inner = scope.nested(False)
        before = plain_store(inner) if scope.chance(0.3) else None
        sides.append([before or statement(), statement(inner.absorb(load(inner, place)))])
    return statement(f"if {scope.condition(scope.chance(0.3))} {{", sides[0], "} else {", sides[1],
                     "}")


def scan(scope: Scope) -> Statement | None:
    """A counted loop whose loads have guards, or whose exit also depends on what it loads."""
    if scope.trips > 6:
        return None
    pool, uniform = memory.table_pool(scope), scope.chance(0.5)
    cells = pool.regions["table"]
    inner = scope.nested(False, trips=scope.trips * 10)
    # RADV sizes push constants by their constant offsets, even those that no invocation reaches.
    step = scope.pick("i", "i", "i * 29u", "((i + zero) << 30)", "((i + zero) / 4u << 28)",
                      "zero - i")
    lines = [f"uint n = {scope.index(cells, scope.chance(0.2))} + {step};"]

    def loaded() -> Value:
        return load(inner, Site(pool, "table", Value("n", cells - 1)))

    outside = scope.pick(f"n >= {cells}u + zero", f"n >= {cells}u")
    if scope.chance(0.4):
        lines += [f"if ({outside}) break;", inner.absorb(loaded())]
    else:
        lines += [scope.pick(f"if (!({outside})) {inner.absorb(loaded())}",
                             f"n = {outside} ? 7u : {loaded()} % {cells}u;"
                             + inner.absorb(loaded()),
                             f"if ({outside}) {{ if ((noise + i) % 3u == 0u) break; }} else "
                             + inner.absorb(loaded()))]
    if scope.chance(0.5):
        lines += [f"n %= {cells}u; if (({loaded()} & 7u) == 0u) break;", inner.absorb(loaded())]
    effect = plain_store(inner) if scope.chance(0.3) else None
    return statement(f"for (uint i = 0u, end = {scope.index(10, uniform)}; i < end; i++) {{",
                     *("   " + line for line in lines), [effect] if effect else [], "}")


def atomic(scope: Scope) -> Statement | None:
    site = memory.writable_site(scope)
    views = [view for view in site.pool.views if view.atomic] if site else []
    if not site or not views:
        return None
    view = scope.pick(*views)
    if "tally" in site.pool.regions and scope.chance(0.4):
        tally = Site(site.pool, "tally", scope.index(memory.SLOTS, scope.chance(0.5)))
        return statement(view.atomic_call(scope, tally, "Add", scope.value().text) + ";")

    # Vulkan leaves the result of an atomic out of range undefined.
    operation = scope.pick("Add", "Exchange", "Max", "Xor", "CompSwap")
    operands = f"{load(scope, site)}, " * (operation == "CompSwap") + scope.value().text
    call = view.atomic_call(scope, site, operation, operands)
    return statement(f"{call};" if site.pool.checked or scope.chance(0.3) else scope.absorb(call))


def before_the_start(scope: Scope) -> Statement | None:
    """b[i] + b[i + 1], where i may be -1."""
    pools = [pool for pool in scope.shader.pools
             if pool.checked and next(iter(pool.regions)) == "table"]
    if not pools:
        return None
    pool, first = scope.pick(*pools), scope.index(4, scope.chance(0.4))
    loads = [load(scope, Site(pool, "table", Value(f"(n + {step}u)", 8, first.uniform))).text
             for step in range(scope.pick(2, 4))]
    return statement(f"{{ uint n = {first} - 1u; {scope.absorb(' + '.join(loads))} }}")


def guarded_descriptor(scope: Scope) -> Statement | None:
    """The index into a descriptor array is valid only under its guard."""
    views = [view for pool in scope.shader.pools for view in pool.views
             if isinstance(view, NamedView) and view.descriptors]
    if not views:
        return None
    view = scope.pick(*views)
    chosen = replace(view, name=view.name.replace("[]", "[n]"), descriptors=0)
    value = chosen.load(scope, Site(view.pool, "table", scope.index(memory.TABLE_CELLS)))
    index = f"{scope.condition(True)} ? {scope.index(view.descriptors, True)} : 0x1000000u + zero"
    guard = f"n < {view.descriptors}u" + f" && {scope.condition()}" * scope.chance(0.5)
    return statement(f"{{ uint n = {index}; if ({guard}) {scope.absorb(value.text)} }}")


def pointer_view(scope: Scope) -> PointerView | None:
    views = [view for pool in scope.shader.pools for view in pool.views
             if isinstance(view, PointerView)]
    return scope.pick(*views) if views else None


def guarded_pointer(scope: Scope) -> Statement | None:
    """A null pointer, kept from use by a test or by a loop that makes no trip."""
    view = pointer_view(scope)
    if not view:
        return None
    uniform = scope.chance(0.5)
    chosen = replace(view, address="p", lowered="(p - 0x80000000ul)")
    cell = scope.index(memory.TABLE_CELLS - 8, uniform)
    if scope.chance(0.5):
        cell = Value(f"({cell} + n)", uniform=uniform)
    value = scope.absorb(chosen.load(scope, Site(view.pool, "table", cell)).text)
    return statement(
        f"{{ uint64_t p = {scope.condition(uniform)} ? {view.address} : uint64_t(zero);",
        "  uint n = 0u;",
        scope.pick(f"  if (p != 0ul) {value} }}",
                   f"  for (uint end = p != 0ul ? {scope.index(8, uniform)} : 0u; n < end; n++) "
                   f"{value} }}",
                   f"  for (; n < 3u + zero; n++) {{ v2 += n; if (p == 0ul) break; {value} }} }}"))


def pointer_walk(scope: Scope) -> Statement | None:
    """A pointer that steps through the table and stops at its very end."""
    view = pointer_view(scope)
    if not view or scope.trips > 8:
        return None
    size, step = view.element.size, scope.pick(1, 1, 2, 4)
    end = (view.pool.start("table") + memory.TABLE_CELLS) * view.pool.cell_size
    count = scope.index(9, scope.chance(0.5))
    value = view.element.fold.format(f"{view.block}(p).d[{step - 1}]")
    return statement(
        f"{{ uint64_t end = {view.address} + {end}ul;",
        f"  for (uint64_t p = end - uint64_t({count} * {size * step}u);",
        f"       p {scope.pick('<', '!=')} end; p += {size * step}ul) {scope.absorb(value)} }}")


def linked_list(scope: Scope) -> Statement | None:
    shader = scope.shader
    if not pointer_view(scope) or scope.trips > 8:
        return None
    node, (binding, layout) = shader.name("Node"), new_binding(scope)
    step = scope.pick(5, 11, 23)
    shader.commands += [
        f"ssbo {binding} subdata uvec4 0 random {NODES} {scope.below(9999)}",
        f"ssbo {binding} subdata address 0 stride 16 fill {NODES} null",
        f"ssbo {binding} subdata address 0 stride 16 series {NODES - step} "
        f"{binding}+{16 * step} 16"]
    shader.declarations += [
        f"layout(buffer_reference) buffer {node};",
        f"layout(buffer_reference) {scope.pick('', 'readonly ')}buffer {node} "
        f"{{ {node} next; uint a, b; }};",
        f"layout({layout}) {qualifiers(scope, False, False)}buffer H{node} "
        f"{{ {node} heads{node}[]; }};"]

    start = f"{node} p = heads{node}[{2} * {scope.index(NODES, scope.chance(0.5))}];"
    effect = plain_store(scope.nested(False)) if scope.chance(0.4) else None
    if scope.chance(0.5):
        return statement(f"for ({start} uint64_t(p) != 0ul; p = p.next) {{",
                         "   v1 = v1 * 3u + p.a;", [effect] if effect else [],
                         "   if ((p.b & 7u) == 0u) break;", "}")
    return statement(f"{{ {start}", [effect] if effect else [],
                     "  if (uint64_t(p) != 0ul) { v2 += p.b; p = p.next; }",
                     "  if (uint64_t(p) != 0ul && uint64_t(p.next) != 0ul) v2 ^= p.next.a + p.a; }")


def subgroup_operation(scope: Scope) -> Statement | None:
    shader, value = scope.shader, scope.value()
    if scope.chance(0.3) and scope.structured and scope.trips <= 4:
        # A loop over the distinct indices, each of which is uniform in its trip.
        pool = memory.table_pool(scope)
        loaded = load(scope, Site(pool, "table", Value("first", 3)))
        return statement(f"for (uint mine = {scope.index(4)};;) {{",
                         "   uint first = subgroupBroadcastFirst(mine);",
                         f"   if (first == mine) {{ {scope.absorb(loaded.text)} break; }}", "}")

    choices = []
    if scope.converged and shader.group_size % 4 == 0:
        choices += [f"subgroupShuffleXor({value}, {scope.pick(1, 2, 3)}u)",
                    f"subgroupQuadSwapHorizontal({load(scope)})"]
    if scope.structured and not shader.portable:
        choices += [f"subgroupBroadcastFirst({value})"] * 2 + [
            f"subgroupAdd({load(scope)})", f"subgroupExclusiveMax({value})", "gl_SubgroupID",
            f"fold(subgroupBallot({scope.condition()}))", "uint(subgroupElect())"]
    if not choices:
        return None
    name = shader.name("t")
    line = f"uint {name} = {scope.pick(*choices)}; {scope.absorb(name)}"
    scope.terms.append(Value(name))
    return statement(line)
