# SPDX-License-Identifier: MIT
"""The home in scratch memory: window."""

from array_case import Case, refusal, rewrite


def around(statements: str, index: str = "x % 198u", declare: str = "uint t[200];",
           element: str = "t[j]") -> str:
    """Runs the statements for many values of `at`, and then reads the whole array."""
    return f"""{declare} for (uint j = zero; j < 200u; j++) {element} = x + j;
               EACH {{ uint at = {index}; {statements} }}
               for (uint j = zero; j < 200u; j++) use({element});"""


def rounds(*statements: str) -> str:
    return "".join(f"if ((x & {1 << i}u) != 0u) {{ {statement} }}"
                   for i, statement in enumerate(statements * 2))


PAIR = "t[at] += x; t[at + 1u] ^= u;" + rounds("t[at] *= t[at + 1u];", "t[at + 1u] += t[at];")
LOOP = "for (uint m = x >> 29; m > 0u; m--) {{ {} }}"


def interrupted(name: str, statement: str) -> Case:
    return rewrite(name, "window", around(f"{PAIR} {statement} {PAIR}"))


CASES = [
    rewrite("neighbours", "window", around(PAIR), gl=True),
    rewrite("neighbours_of_a_uniform_index", "window", around(PAIR, index="u % 198u")),
    rewrite("sum_in_an_inner_loop", "window",
            around("t[at] ^= u;" + LOOP.format("t[at] += t[at + 1u] * m;"))),
    refusal("each_element_once", "window", around("t[at] += t[at + 1u];")),
    interrupted("another_index_stores", "t[at + (x >> 31)] = ~x;"),
    interrupted("another_index_loads", "use(t[at + (x >> 31)]);"),
    interrupted("a_constant_index_loads", "use(t[5]);"),
    interrupted("a_jump_leaves", "if (x % 16u == 0u) break;"),
    interrupted("a_loop_moves_on", LOOP.format("t[(at + m) % 200u] += t[at];")),
    rewrite("neighbour_beyond_the_end", "window", around(
        PAIR + "if (at < 198u) {" + LOOP.format("t[at + 2u] += t[at];") + "} t[at + 1u] += x;",
        index="min(x % 300u, 198u)")),
    rewrite("one_element_under_two_subscripts", "window", around(
        LOOP.format(rounds("if (at < 100u) use(t[0][at] * x); else x *= t[1][at - 100u];")),
        declare="uint t[2][100]; for (uint j = zero; j < 100u; j++) t[~j & 1u][j] = x * j;",
        element="t[j & 1u][j % 100u]")),
    rewrite("members_and_components", "window", around(
        "t[at].key ^= x;" + rounds("t[at].pair.y += t[at].key;", "t[at].pair.x = t[at].pair.y;")
        + "use(t[at].pair.y);", declare="S t[200]; for (uint j = zero; j < 200u; j++) "
        "t[j] = S(j, uvec2(j));", element="t[j].pair.x"),
        declare="struct S { uint key; uvec2 pair; };"),
    rewrite("neighbours_out_of_range", "window", """
        uint t[200], s[200];
        for (uint j = zero; j < 200u; j++) { t[j] = x; s[j] = lane + j; }
        EACH { uint at = uint(int(x) >> 22);""" + PAIR + """}
        for (uint j = zero; j < 200u; j++) expect(s[j] == lane + j);
        if (zero == 1u) use(t[x % 200u]);"""),
]
