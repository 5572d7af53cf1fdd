//! naga refuses SPIR-V that asks for infinities, NaNs and signed zeros to be kept, which the IR does anyway.

const HEADER_WORDS: usize = 5;
const MAGIC: u32 = 0x0723_0203;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
/// `SignedZeroInfNanPreserve`.
const MODE: u32 = 4461;
const CAPABILITY: u32 = 4466;

/// The module without that request. Whatever cannot be followed stays, for naga to refuse.
pub(super) fn without_preserved_specials(bytes: &[u8]) -> Vec<u8> {
    let (words, tail) = bytes.as_chunks::<4>();
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    let mut kept = header.as_flattened().to_vec();
    while let Some(first) = rest.first().filter(|_| header[0] == MAGIC.to_le_bytes()) {
        let [length, opcode] = [u32::from_le_bytes(*first) >> 16, u32::from_le_bytes(*first) & 0xffff];
        let Some((inst, after)) = rest.split_at_checked(length as usize).filter(|_| length > 0) else { break };
        let operand = |at: usize| inst.get(at).map(|word| u32::from_le_bytes(*word));
        match (opcode, operand(1), operand(2)) {
            (OP_CAPABILITY, Some(CAPABILITY), _) | (OP_EXECUTION_MODE, _, Some(MODE)) => {}
            _ => kept.extend(inst.as_flattened()),
        }
        rest = after;
    }
    [&kept, rest.as_flattened(), tail].concat()
}
