//! Direct3D 11's limits that reading, writing and checking share. Those on signatures are in
//! [`dxshift_interface::limits`].

/// The `r` registers and the rows of all `x` arrays, together.
pub(crate) const TEMPS: u32 = 4096;
/// Rows in a constant buffer, and in the immediate one.
pub(crate) const BUFFER_ROWS: u32 = 4096;
/// Bytes in one of those rows.
pub(crate) const ROW_BYTES: u32 = 16;

#[cfg(feature = "write")]
pub(crate) use checked::*;

/// A reader takes programs that pass these.
#[cfg(feature = "write")]
mod checked {
    use dxshift_interface::RegisterClass;

    /// Constructs inside one another (Functional Specification 7.2).
    pub(crate) const NESTING: usize = 64;
    /// Bytes in one element of a structured buffer.
    pub(crate) const STRIDE_BYTES: u32 = 2048;
    /// The registers of a vertex's signatures in Shader Model 4.0.
    pub(crate) const MODEL_4_0_REGISTERS: u32 = 16;
    /// The writable views that need no optional feature.
    pub(crate) const BASIC_VIEW_SLOTS: u32 = 8;

    /// The registers of a class before Shader Model 5.1, with all optional features.
    pub(crate) fn slots(class: RegisterClass) -> u32 {
        match class {
            RegisterClass::ConstantBuffer => 14,
            RegisterClass::ShaderResource => 128,
            RegisterClass::Sampler => 16,
            _ => 64,
        }
    }

    /// The most that a compute shader's group may have.
    pub(crate) struct ThreadGroup {
        pub threads: u128,
        pub layers: u128,
        pub shared_bytes: u128,
    }

    pub(crate) fn thread_group(is_model_4: bool) -> ThreadGroup {
        if is_model_4 {
            ThreadGroup { threads: 768, layers: 1, shared_bytes: 16 << 10 }
        } else {
            ThreadGroup { threads: 1024, layers: 64, shared_bytes: 32 << 10 }
        }
    }
}
