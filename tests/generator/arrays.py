# SPDX-License-Identifier: MIT
"""Private arrays: their shapes, their first contents, and the statements that use them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from . import memory
from .elements import IN_ARRAYS, UINT, UVEC2, Element
from .scope import Scope, Value, constant
from .tree import Statement, statement

LENGTHS = (2, 2, 3, 3, 4, 4, 4, 5, 7, 8, 8, 12, 16, 16, 17, 24, 32, 33, 64, 70)
# Beyond this, stock's tree of branches takes most of a case's time to compile.
MAX_BYTES = 320


@dataclass
class Array:
    name: str
    element: Element
    dimensions: tuple[int, ...]
    # Whether every index is uniform, and whether it is written after its first contents.
    uniform: bool
    writable: bool

    def type(self) -> str:
        return self.element.name + "".join(f"[{length}]" for length in self.dimensions)

    def length(self) -> int:
        return math.prod(self.dimensions)

    def at(self, number: Value) -> str:
        if len(self.dimensions) == 1:
            return f"{self.name}[{number}]"
        return f"{self.name}[{number} / {self.dimensions[1]}u][{number} % {self.dimensions[1]}u]"

    def anywhere(self, scope: Scope) -> tuple[str, Element]:
        place = self.name + "".join(f"[{scope.index(length, self.uniform)}]"
                                    for length in self.dimensions)
        if not self.element.parts or scope.chance(0.3):
            return place, self.element
        suffix, count, part = scope.pick(*self.element.parts)
        return place + suffix.format(scope.index(count, self.uniform)), part

    def read(self, scope: Scope) -> str:
        place, element = self.anywhere(scope)
        return element.fold.format(place)


def new_array(scope: Scope) -> Array:
    """Often of the same type as one in scope, so that either can be copied to the other."""
    name, uniform, writable = scope.shader.name("a"), scope.chance(0.35), scope.chance(0.6)
    if scope.arrays and scope.chance(0.4):
        like = scope.pick(*scope.arrays)
        return Array(name, like.element, like.dimensions, uniform, writable)
    element = scope.pick(*IN_ARRAYS)
    dimensions = (scope.pick(2, 3), scope.pick(2, 3, 4)) if scope.chance(0.12) else \
        (scope.pick(*(n for n in LENGTHS if n * element.size <= MAX_BYTES)),)
    return Array(name, element, dimensions, uniform, writable)


def constant_table(scope: Scope, array: Array) -> str:
    name, top = scope.shader.name("K"), scope.pick(4, 256, 1 << 32)
    items = ", ".join(array.element.make.format(constant(scope.below(top)))
                      for _ in range(array.length()))
    scope.shader.declarations.append(f"const {array.type()} {name} = {{{items}}};")
    return name


def fill_from_memory(scope: Scope, array: Array) -> list[str]:
    """A copy of cells that may be overwritten while the array lives."""
    length, alike = array.length(), scope.below(1 << 30)
    own = memory.writable_site(scope) if length <= memory.SLOTS and scope.chance(0.7) else None
    pool = own.pool if own else memory.table_pool(scope)
    step = scope.pick(1, 1, 2)
    room = pool.regions.get("table", 0) - step * length
    if own:
        scope.sites += [memory.own_site(scope, pool, constant(n)) for n in range(length)]
    elif room < 1:
        step, room = 0, pool.regions["table"]
    first = scope.index(1 if own else room, scope.chance(0.6))

    def copy(number: Value) -> str:
        same = scope.drawing_from(alike)
        site = memory.own_site(same, pool, number) if own else memory.Site(
            pool, "table", Value(f"({first} + {number} * {step}u)", uniform=first.uniform))
        return f"{array.at(number)} = {array.element.make.format(memory.load(same, site))};"

    if length <= 17 and scope.chance(0.5):
        lines = [copy(constant(number)) for number in range(length)]
    else:
        lines = for_each(scope, array, copy)
    if scope.chance(0.15):
        lines.append(f"{array.at(constant(0))} = {array.element.make.format(scope.value())};")
    return lines


def for_each(scope: Scope, array: Array, line: Callable[[Value], str]) -> list[str]:
    counter = Value(scope.shader.name("k"), array.length() - 1, True)
    # A hidden length keeps the loop from being unrolled.
    end = f"{array.length()}u" + " + zero" * scope.chance(0.3)
    return [f"for (uint {counter} = 0u; {counter} < {end}; {counter}++)", f"   {line(counter)}"]


def fill(scope: Scope, array: Array) -> list[str]:
    """Statements that give every element a value."""
    way = scope.below(10 if array.writable else 7)
    if way < 2 and len(array.dimensions) == 1 and array.element.name[0].islower():
        first = constant_table(scope, array)
        if scope.chance(0.3):
            return [f"{array.name} = {first};"]
        return [f"if {scope.condition(scope.chance(0.5))} {array.name} = {first};",
                f"else {array.name} = {constant_table(scope, array)};"]
    if way < (4 if array.writable else 6):
        return fill_from_memory(scope, array)

    start = scope.value(array.uniform and scope.chance(0.5))
    value = scope.pick("0u", *[f"({start} + {{}} * 37u)"] * 2)
    return for_each(scope, array,
                    lambda k: f"{array.at(k)} = {array.element.make.format(value.format(k))};")


def read_back(scope: Scope, array: Array) -> str:
    if scope.trips > 4 or scope.chance(0.5):
        return scope.absorb(array.read(scope))
    return " ".join(for_each(
        scope, array, lambda k: f"v0 = v0 * 3u + {array.element.fold.format(array.at(k))};"))


def use_array(scope: Scope) -> Statement | None:
    if not scope.arrays:
        return None
    array = scope.pick(*scope.arrays)
    way = scope.below(12) if array.writable else 0
    place, element = array.anywhere(scope)
    value = memory.load(scope) if scope.chance(0.2) else scope.value(array.uniform and way == 4)

    if way < 4:
        return statement(scope.absorb(element.fold.format(place)))
    if way == 7 and element.name == "uint":
        # This may outgrow the range of everything else that is stored.
        return statement(scope.pick(f"{place}++;", f"{place} += {value} & 3u;", f"{place}--;",
                                    f"{place} |= 1u << ({value} & 7u);"))
    if way == 8:
        a, b = (array.at(scope.index(array.length(), array.uniform)) for _ in range(2))
        return statement(f"{{ {array.element.name} t = {a}; {a} = {b}; {b} = t; }}")
    if way == 9 and array.length() * scope.trips <= 128:
        k, last = scope.shader.name("k"), scope.index(array.length(), array.uniform)
        return statement(f"for (uint {k} = {last}; {k} > 0u; {k}--)",
                         f"   {array.at(Value(k))} = {array.at(Value(f'({k} - 1u)'))};")
    if way == 10:
        source = scope.pick(*(other for other in scope.arrays if other.type() == array.type()
                              and other.element is array.element))
        return statement(f"{array.name} = {source.name};")
    if way == 11:
        value = Value(scope.pick(*scope.arrays).read(scope))
    return statement(f"{place} = {element.make.format(value)};")


def neighbours(scope: Scope) -> Statement | None:
    """Work on the elements around an index, in an array that stock keeps in scratch memory."""
    if scope.trips > 2:
        return None
    element = UINT if scope.chance(0.6) else scope.pick(*IN_ARRAYS)
    length = 260 // element.size + scope.pick(4, 9, 40)
    array = Array(scope.shader.name("w"), element, (length,), scope.chance(0.4), True)

    def step(depth: int) -> str:
        kind, distance = scope.below(12 if depth else 8), scope.pick(0, 0, 1, 1, 2, 3)
        place = f"{array.name}[at + {distance}u]"
        if kind == 8:
            return f"for (uint m = x & 3u; m > 0u; m--) {{ {step(depth - 1)} {step(depth - 1)} }}"
        if kind > 8:
            return (f"if ((x & {scope.pick(1, 6, 16)}u) != 0u) {{ {step(depth - 1)} }} "
                    f"else {{ {step(depth - 1) if kind == 9 else ''} }}")
        if kind == 0 and scope.chance(0.4):
            return scope.pick("if (x % 5u == 0u) break;", f"x += {array.read(scope)};",
                              f"{array.name}[x % {length}u] = {element.make.format('x')};")
        read = f"x = x * 5u + {element.fold.format(place)};"
        write = f"{place} = {element.make.format('x')};"
        text = scope.pick(read, write, read + write)
        # The index reaches the last element, so the others exist only behind their guard.
        return text if distance < 2 else f"if (at + {distance}u < {length}u) {{ {text} }}"

    start = scope.value(array.uniform)
    return statement(
        f"{{ {array.type()} {array.name}; uint x = {scope.value()};",
        *for_each(scope, array, lambda k: f"{array.at(k)} = {element.make.format(f'(x + {k})')};"),
        "  for (uint n = zero; n < 6u; n++) {",
        f"     uint at = min(({start} + n * 29u) % {length + 30}u, {length - 2}u);",
        *(f"     {step(2)}" for _ in range(scope.pick(3, 6, 10))), "  }",
        *for_each(scope, array, lambda k: f"x = x * 3u + {element.fold.format(array.at(k))};"),
        "  v1 += x; }")


def few_in_reach(scope: Scope) -> Statement | None:
    """A long array, of which each index reaches only a few elements."""
    if scope.trips > 2:
        return None
    element = scope.pick(UINT, UINT, UVEC2)
    array = Array(scope.shader.name("f"), element, (scope.pick(24, 32),), False, True)

    def place() -> str:
        return f"{array.name}[({scope.value()} & 3u) + {scope.below(array.length() - 3)}u]"

    fills = [f"{array.at(constant(k))} = {element.make.format(scope.value())};"
             for k in range(array.length())]
    return statement(f"{{ {array.type()} {array.name};", *fills,
                     *[f"{place()} = {element.make.format(scope.value())};"] * scope.below(2),
                     scope.absorb(element.fold.format(place())), "}")


def tables(scope: Scope) -> Statement | None:
    """A choice among tables that the whole wave makes alike, read in a loop."""
    if scope.trips > 2:
        return None
    array = Array(scope.shader.name("t"), scope.pick(UINT, UINT, UVEC2),
                  (scope.pick(7, 16, 19, 31),), scope.chance(0.7), False)
    choices = [f"if {scope.condition(True)} {array.name} = {constant_table(scope, array)}; else"
               for _ in range(scope.pick(2, 3, 5))]
    return statement(f"{{ {array.type()} {array.name};", *choices,
                     f"{array.name} = {constant_table(scope, array)};", read_back(scope, array),
                     "}")


def stack(scope: Scope) -> Statement | None:
    """Only the part below the top is defined."""
    if scope.trips > 2:
        return None
    name, size = scope.shader.name("s"), scope.pick(4, 8, 16, 24, 32, 48, 64, 72, 96)
    element = UINT if scope.chance(0.5) or size > 32 else scope.pick(*IN_ARRAYS)
    uniform = scope.chance(0.15)
    push = f"{name}[top++] = {element.make.format('x')};"
    pop = f"v1 = v1 * 3u + {element.fold.format(f'{name}[--top]')};"
    if scope.chance(0.3):
        below = element.fold.format(f"{name}[max(top, 1u) - 1u]")
        pop = f"{{ {pop} v1 += {below}; }}"
    steps = scope.pick(6, 20, 20, size + 8)
    lines = [f"{{ {element.name} {name}[{size}]; uint top = 0u, x = {scope.value(uniform)};"]
    if scope.chance(0.5):
        lines += [f"  for (uint n = {steps}u + zero; n > 0u; n--) {{",
                  f"     x = x * 1664525u + {memory.load(scope, uniform=uniform)};",
                  f"     if (x >> 29 < {scope.pick(4, 6, 7)}u) {{ if (top < {size}u) {push} }}",
                  f"     else if (top > 0u) {pop}", "  }", f"  while (top > 0u) {pop}"]
    else:
        lines += [f"  {push}", f"  for (uint n = {steps}u; top > 0u && n > 0u; n--) {{",
                  f"     {pop}", "     x = x * 1664525u + v1;",
                  f"     if (x >> 30 != 0u) {push}",
                  f"     if ((x & 0x300u) != 0u && top < {size}u) {{ x += 77u; {push} }}", "  }"]
    return statement(*lines, "}")
