//! What the fuzz targets share.

pub mod findings;
pub mod mutate;
pub mod routes;

/// Declares a target: the module of [`mutate`] that suits its inputs, and what it does with each.
#[macro_export]
macro_rules! target {
    ($kind:ident, $check:expr) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::findings::watch(input, $check));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, limit: usize, seed: u32| {
            let changed =
                $crate::mutate::$kind::mutate(&data[..size], &mut $crate::mutate::random(seed));
            $crate::mutate::store(&changed, &mut data[..limit])
        });
        libfuzzer_sys::fuzz_crossover!(|input: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
            let changed =
                $crate::mutate::$kind::cross(input, donor, &mut $crate::mutate::random(seed));
            $crate::mutate::store(&changed, out)
        });
    };
}
