"""Making a recording shorter, without changing what it computes."""

from collections import defaultdict

from rlcore.deep.native.instructions import Buffer, Instruction
from rlcore.deep.native.matmul import GATE, GATED

_OPERAND_WORDS = 3  # after the rows and the columns, each operand has an address and two strides


def simplified(instructions: list[Instruction]) -> list[Instruction]:
    """Unused work is dropped, and two kinds of instruction are merged into the one that made their input."""
    needed = _keeping(instructions, _needed(instructions))
    uses: dict[Buffer, list[int]] = defaultdict(list)
    for at, each in enumerate(needed):
        for buffer in dict.fromkeys(each.buffers):
            uses[buffer].append(at)
    targets, merged = {each.target for each in needed}, set()
    for at, each in enumerate(needed):
        if each.operator not in GATED and not each.only_places:
            continue
        (rows, columns), out, source = each.words[:2], *each.addresses[:2]
        users = [needed[number] for number in uses[source.buffer]]
        is_whole = (
            rows == 1 and columns == source.buffer.size and all(word == 4 for word in each.words[4::_OPERAND_WORDS])
        )
        since = needed[uses[source.buffer][0] : at + 1]
        if source.buffer.kind != "temporary" or out.buffer.kind != "temporary" or not is_whole or users[-1] is not each:
            continue
        if any(other in targets for other in since[1:]) or any(other.target for other in since):
            continue
        if each.only_places or (uses[out.buffer][0] == at and _gate_product(users, since)):
            for user in users[:-1]:
                user.move(source.buffer, out)
            uses[out.buffer] = sorted({*uses[out.buffer], *uses[source.buffer]})
            merged.add(each)
    return _keeping(needed, set(needed) - merged)


def _gate_product(users: list[Instruction], since: list[Instruction]) -> bool:
    """Let a product apply an activation's derivative while it is still in registers, if nothing else uses it."""
    product, gate = users[0], users[-1].addresses[2]
    if len(users) != 2 or product.operator != "matmul" or product.words[-1]:
        return False
    if any(gate.buffer in each.written for each in since):
        return False
    first = 2 + _OPERAND_WORDS * GATE
    product.words[first : first + _OPERAND_WORDS], product.words[-1] = (
        [gate, *product.words[3:5]],
        GATED[users[-1].operator],
    )
    return True


def _needed(instructions: list[Instruction]) -> set[Instruction]:
    """Those that change what outlasts the call, and those that they depend on."""
    used: set[Buffer] = set()
    needed: set[Instruction] = set()
    count = -1
    while count != len(needed):  # a loop can make an instruction depend on a later one
        count = len(needed)
        for each in reversed(instructions):
            if each in needed:
                continue
            if not each.written or any(buffer.kind == "given" or buffer in used for buffer in each.written):
                needed.add(each)
                used.update(each.buffers)
    return needed


def _keeping(instructions: list[Instruction], kept: set[Instruction]) -> list[Instruction]:
    """Jumps move on past the others."""
    following, next_kept = {}, instructions[-1]
    for each in reversed(instructions):
        following[each] = next_kept = each if each in kept else next_kept
    for each in kept:
        each.target = each.target and following[each.target]
    return [each for each in instructions if each in kept]
