# SPDX-License-Identifier: MIT
"""Writes the decoder's opcode tables for one GPU generation, from ACO's aco_opcodes.py.

ACO supplies numbers, formats, cost classes and operand sizes. The rest is read from the names,
which are regular: v_min_i16 is the operation "min" on signed 16-bit values, and so shares its
implementation with v_pk_min_u16.

usage: gen_opcodes.py ACO_OPCODES.PY GENERATION
"""

import re
import runpy
import sys
from typing import Any

Fields = dict[str, str | int]

FORMATS = ('SOP1 SOP2 SOPK SOPC SOPP SMEM VOP1 VOP2 VOPC VOP3 VOP3P DS MUBUF MTBUF MIMG FLAT '
           'GLOBAL SCRATCH').split()

# ACO's GFX10 column also covers GFX10.1, which alone has these.
REMOVED = re.compile(r'v_ma(c|d|dmk|dak)(_legacy)?_f32|v_mul_lo_i32|v_interp_p2_hi_f16|.*_src2_.*')

TYPE_SUFFIX = re.compile(r'_([biuf])(4|8|16|24|32|64)(?=_|$)')

FLAGS = {
    'SIM_OP_ACCUMULATES': r'v_(pk_)?fmac_.*|v_dot\dc_.*',
    'SIM_OP_LITERAL_FACTOR': r'v_fmamk_.*',
    'SIM_OP_LITERAL_ADDEND': r'v_fmaak_.*',
    'SIM_OP_SCALAR_DST': r'v_read(first)?lane_.*',
    'SIM_OP_WRITES_EXEC': r'v_cmpx_.*|s_.*_(save|wr)exec_.*',
    'SIM_OP_SAVES_EXEC': r's_.*_saveexec_.*',
    'SIM_OP_PACKED': r'v_pk_.*',
    'SIM_OP_MIXED': r'v_fma_mix.*',
    'SIM_OP_HIGH_HALF': r'v_fma_mixhi_f16|.*_d16_hi(_x)?',
    'SIM_OP_D16': r'.*_d16.*',
    'SIM_OP_SIGNED': r'.*_load_s(byte|short).*|ds_read_i.*',
    'SIM_OP_RETURNS': r'ds_.*_rtn_.*|ds_append|ds_consume',
    'SIM_OP_TWO_ADDRESSES': r'ds_(read|write)2.*',
    'SIM_OP_STRIDE_64': r'ds_.*st64.*',
    'SIM_OP_ADDS_LANE': r'.*_addtid.*',
    'SIM_OP_BUFFER': r's_buffer_.*',
    'SIM_OP_MIP': r'image_.*_(mip|l|l_o)',
    'SIM_OP_SAMPLES': r'image_(sample|gather4).*',
    'SIM_OP_GATHERS': r'image_gather4.*',
    'SIM_OP_TEXEL_OFFSET': r'image_.*_o(_g16)?',
    'SIM_OP_QUAD_SLOPES': r'image_sample(_o)?',
    'SIM_OP_GIVEN_SLOPES': r'image_sample_d(_.*)?',
    'SIM_OP_HALF_SLOPES': r'image_.*_g16',
}

# Operations that differ from another only in their encoding.
SAME_AS = {
    'movk': 'mov', 'cmovk': 'cmov', 'addk': 'add', 'mulk': 'mul', 'mul_lo': 'mul',
    'add_co': 'add', 'sub_co': 'sub', 'subrev_co': 'subrev', 'setreg_imm32': 'setreg',
    'ffmac': 'ffma', 'ffmamk': 'ffma', 'ffmaak': 'ffma', 'ffma_mix': 'ffma', 'ffma_mixlo': 'ffma',
    'ffma_mixhi': 'ffma', 'ffmac_legacy': 'ffma_legacy', 'frcp_iflag': 'frcp',
    'fdot2c': 'fdot2', 'dot4c': 'dot4',
}

LDS_ATOMICS = {
    'min_i': 'smin', 'max_i': 'smax', 'min_u': 'umin', 'max_u': 'umax', 'min_f': 'fmin',
    'max_f': 'fmax', 'add_f': 'fadd', 'wrxchg_b': 'swap', 'cmpst_b': 'cmpswap',
    'cmpst_f': 'fcmpswap',
}
ATOMICS = ('swap cmpswap add sub rsub csub smin umin smax umax and or xor mskor inc dec fcmpswap '
           'fmin fmax fadd append consume').split()


def operand_type(name: str, info: Any, suffix: tuple[str, str], is_source: bool) -> str:
    """ACO's idea of an operand, with the sign and the odd widths that only the name gives."""
    base, bits = info.base_type.name.removeprefix('aco_base_type_'), info.bit_size
    if base == 'lanemask':
        return '{SIM_MASK, 1}'
    if not name.startswith('v_pk_'):
        bits *= info.num_components
    if base == 'float':
        as_bits = bits != info.bit_size or re.match(r'v_(cmpx?_class|pack)_', name)
        return f'{{{"SIM_FLOAT_BITS" if as_bits else "SIM_FLOAT"}, {bits}}}'
    if is_source and (suffix[1] == '24' or re.match(r'v_(add|sub)_i16|s_sext_', name)):
        bits = int(suffix[1])
    signed = suffix[0] == 'i' or 'ldexp' in name
    return f'{{{"SIM_INT" if signed else "SIM_UINT"}, {bits}}}'


def alu_operation(name: str, dst: str, first_source: str) -> str:
    stem = TYPE_SUFFIX.sub('', re.sub(r'^[sv]_(pk_)?|_(save|wr)exec', '', name))
    stem = re.sub(r'^cmp[xk]', 'cmp', stem)
    if stem == 'cvt':
        return '2'.join('f' if 'FLOAT' in t else 'i' for t in (first_source, dst))
    if name in ('v_sad_u8', 'v_sad_u16'):
        return name.removeprefix('v_')
    if 'FLOAT' in first_source:
        stem = 'f' + stem
    return SAME_AS.get(stem, stem)


def alu_fields(name: str, instr: Any, flags: list[str]) -> Fields:
    suffixes = TYPE_SUFFIX.findall(name) or [('u', '32')]
    results = [d for d in instr.definitions
               if d.fixed_reg.name == 'not_fixed' or name.startswith('v_cmpx')]
    operands = [o for o in instr.operands if o.fixed_reg.name in ('not_fixed', 'fixed_imm')]

    sources = []
    for i, operand in enumerate(operands[:3]):
        if operand.fixed_reg.name == 'fixed_imm' and i:
            operand = operands[0]
        # The addend of a widening multiplication has the result's type.
        sources.append(operand_type(name, operand, suffixes[0 if i == 2 else -1], True))
    dst = operand_type(name, results[0], suffixes[0], False) if results else '{0}'

    if len(results) > 1 and results[1].base_type.name.endswith('lanemask'):
        flags.append('SIM_OP_CARRY_OUT')
    for where, register, flag in ((instr.definitions, 'fixed_scc', 'SIM_OP_WRITES_SCC'),
                                  (instr.operands, 'fixed_scc', 'SIM_OP_READS_SCC'),
                                  (instr.operands, 'fixed_m0', 'SIM_OP_READS_M0')):
        if any(o.fixed_reg.name == register for o in where):
            flags.append(flag)
    return {'operation': f'"{alu_operation(name, dst, sources[0] if sources else "")}"',
            'dst': dst, 'src': f'{{{", ".join(sources) or "{0}"}}}'}


def transfer(access: str, size: int, times: int = 1) -> Fields:
    """An access of `size` bytes at each of `times` addresses, in pieces of at most a dword."""
    return {'access': f'SIM_{access}', 'size': min(size, 4), 'pieces': max(size // 4, 1) * times}


def atomic(operation: str, size: int) -> Fields:
    if operation not in ATOMICS:
        return {}
    return {'access': 'SIM_ATOMIC', 'atomic': f'SIM_ATOMIC_{operation.upper()}', 'size': size,
            'pieces': 1}


def lds_fields(name: str) -> Fields:
    if m := re.fullmatch(r'ds_(read|write)(2|2st64|_addtid)?_[biu](\d+)(_d16.*)?', name):
        times = 2 if m[2] in ('2', '2st64') else 1
        return transfer('LOAD' if m[1] == 'read' else 'STORE', int(m[3]) // 8, times)
    if m := re.fullmatch(r'ds_(swizzle|permute|bpermute)_b32', name):
        return transfer(m[1].upper(), 4)
    if m := re.fullmatch(r'ds_([a-z]+)(?:_rtn)?_([biuf])(32|64)', name):
        return atomic(LDS_ATOMICS.get(f'{m[1]}_{m[2]}', m[1]), int(m[3]) // 8)
    return atomic(name.removeprefix('ds_'), 4)


def memory_fields(name: str) -> Fields:
    if name.startswith('ds_'):
        return lds_fields(name)
    if m := re.fullmatch(r's_(?:buffer_)?load_dword(?:x(\d+))?', name):
        return transfer('SCALAR_LOAD', 4 * int(m[1] or 1))
    if re.fullmatch(r's_mem(real)?time', name):
        return transfer('CLOCK', 8)
    if m := re.fullmatch(r's_(dcache|gl1)_inv|buffer_gl[01]_inv', name):
        return {'access': 'SIM_INVALIDATE_SCALAR' if m[1] == 'dcache' else 'SIM_INVALIDATE_VECTOR'}
    if name == 'image_get_resinfo':
        return {'access': 'SIM_IMAGE_SIZE'}
    if re.fullmatch(r'image_((sample|gather4)_lz?|sample(_d)?)(_o)?(_g16)?', name):
        return {'access': 'SIM_FORMAT_LOAD'}
    if m := re.fullmatch(r'image_(load|store)(_mip)?', name):
        return {'access': f'SIM_FORMAT_{m[1].upper()}'}
    if name.startswith(('s_', 'flat_')):
        return {}
    if m := re.fullmatch(r't?buffer_(load|store)_format_(?:d16_)?(?:hi_)?([xyzw]+)', name):
        return transfer(f'FORMAT_{m[1].upper()}', 4 * len(m[2]))
    if m := re.fullmatch(r'\w+_(load|store)_[us]?(byte|short|dword)(?:x(\d))?(_d16.*)?', name):
        size = {'byte': 1, 'short': 2, 'dword': 4}[m[2]]
        return transfer(m[1].upper(), size * int(m[3] or 1))
    if m := re.fullmatch(r'\w+_atomic_([a-z]+)(_x2)?', name):
        return atomic(m[1], 8 if m[2] else 4)
    return {}


def describe(instr: Any) -> str:
    name = instr.name.removesuffix('_e64')
    flags = [flag for flag, pattern in FLAGS.items() if re.fullmatch(pattern, name)]
    fields: Fields = {'name': f'"{name}"', 'format': f'SIM_{instr.format.name}',
                      'cost': f'SIM_COST_{instr.cls.value.upper()}'}
    if instr.format.name.startswith(('SOP', 'VOP')):
        fields |= alu_fields(name, instr, flags)
    else:
        fields |= memory_fields(name)
    fields['flags'] = ' | '.join(flags) or 0
    return ', '.join(f'.{key} = {value}' for key, value in fields.items())


def main() -> None:
    path, generation = sys.argv[1:]
    instructions = runpy.run_path(path)['instructions'].values()

    print('/* Generated by gen_opcodes.py. */\n\n#include "opcodes.h"\n')
    for encoding in FORMATS:
        print(f'static const struct sim_opcode {encoding.lower()}[] = {{')
        numbered = {getattr(i.op, generation): i for i in instructions
                    if i.format.name == encoding and not REMOVED.fullmatch(i.name)}
        for number in sorted(numbered.keys() - {-1}):
            print(f'   [{number:#x}] = {{{describe(numbered[number])}}},')
        print('};\n')

    print(f'const struct sim_opcode_table sim_{generation}_opcodes[SIM_NUM_FORMATS] = {{')
    for encoding in FORMATS:
        print(f'   [SIM_{encoding}] = {{{encoding.lower()}, ARRAY_SIZE({encoding.lower()})}},')
    print('};')


if __name__ == '__main__':
    main()
