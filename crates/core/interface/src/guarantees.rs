//! What an application knows of its device.

bitflags::bitflags! {
    /// What a driver does by itself, beyond what Vulkan and OpenGL promise.
    ///
    /// SPIR-V and GLSL output leave out the code that would otherwise give Direct3D's result. On a
    /// driver that does not keep a guarantee, the results in those cases are undefined.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Guarantees: u32 {
        /// A float that is too large for an integer becomes the nearest one, and NaN becomes 0.
        const SATURATING_CONVERSIONS = 1;
        /// A shift takes its count modulo the width.
        const MASKED_SHIFTS = 1 << 1;
        /// A division by zero, and its remainder, are all ones.
        const DIVISION_BY_ZERO = 1 << 2;
        /// An access outside a buffer reads zeros and writes nothing. The application promises
        /// that no index times its stride reaches 4 GiB, where the address would wrap around, and
        /// binds the float constants of Direct3D 9 with exactly their size.
        const ROBUST_BUFFERS = 1 << 3;
        /// Any index outside a local or constant array reads zeros and writes nothing.
        const ROBUST_ARRAYS = 1 << 4;
        /// In a shader from Direct3D 9, zero times anything is zero.
        const LEGACY_PRODUCT = 1 << 5;
        /// The fraction of a tiny negative number is below 1.
        const FRACTION_BELOW_ONE = 1 << 6;
        /// Sine and cosine are accurate up to a hundred times π.
        const WIDE_ANGLES = 1 << 7;
        /// Packing a float into a half rounds toward zero.
        const HALF_TOWARD_ZERO = 1 << 8;
        /// NaN, infinity and the sign of zero are kept even if the shader does not ask for that.
        const SPECIAL_FLOATS = 1 << 9;
        /// A point whose size is not written is one pixel wide, as with `maintenance5`.
        const DEFAULT_POINT_SIZE = 1 << 10;
    }
}
