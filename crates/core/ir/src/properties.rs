//! What a program may rely on, or has been through, that its instructions do not show.

use dxshift_interface::Model;

/// What writers and passes ask of a module, so that none has to know where it came from.
///
/// A reader sets these. The default suits a source that promises and expects nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Properties {
    /// The buffers `b0`, `b1` and `b2` stand for Direct3D 9's float, integer and boolean registers,
    /// and have exactly their declared size.
    pub has_constant_banks: bool,
    /// It counts on the thousands of constant registers that a software device has.
    pub has_software_registers: bool,
    /// No loop is meant to run more than 255 rounds.
    pub has_bounded_loops: bool,
    /// A colour output that is not written is undefined. Otherwise its target keeps its content.
    pub leaves_targets_undefined: bool,
    /// Two vertex shaders that compute a position in the same way must get the same bits.
    pub has_invariant_position: bool,
    /// A dot product, a chain of `mad` and plain products and sums must give the same bits.
    pub has_agreeing_sums: bool,
    /// Arithmetic that is not precise promises nothing about NaN, infinity and the sign of zero,
    /// unless the program itself names them.
    pub has_loose_floats: bool,
    /// A dispatch has at most 65,535 groups along each axis.
    pub has_few_groups: bool,
    /// The program may read a texture that is not bound, and expects zeros of it.
    pub unbound_reads_zero: bool,
    /// The signatures have the registers and the order that DXBC demands.
    pub has_dxbc_signatures: bool,
    /// A compiler has chosen the branches and the width of the instructions for a register machine.
    /// A writer for one keeps them, as `[branch]` asks.
    pub is_arranged: bool,
    /// A geometry shader may declare no input primitive, and then takes points.
    pub takes_points_by_default: bool,
    /// The threads of a group form no quads, so they cannot take derivatives.
    pub lacks_group_quads: bool,
    /// In a thread group of even width and height, the quads are squares of two by two threads.
    pub has_square_quads: bool,
}

impl Properties {
    /// Those of a Direct3D program of this shader model.
    pub fn of_model(model: Model) -> Self {
        let is_direct3d_9 = model.major < 4;
        Self {
            has_constant_banks: is_direct3d_9,
            has_software_registers: false,
            has_bounded_loops: is_direct3d_9,
            leaves_targets_undefined: is_direct3d_9,
            has_invariant_position: is_direct3d_9,
            has_agreeing_sums: is_direct3d_9,
            // That is what LLVM's `fast` says, which DXIL has on all such arithmetic.
            has_loose_floats: model.major >= 6,
            has_few_groups: true,
            unbound_reads_zero: !is_direct3d_9,
            has_dxbc_signatures: matches!(model.major, 4 | 5),
            is_arranged: false,
            takes_points_by_default: model.major >= 6,
            lacks_group_quads: model.major < 6,
            has_square_quads: model >= Model::new(6, 6),
        }
    }
}
