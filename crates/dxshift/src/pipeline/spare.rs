//! The translator that each thread keeps between calls.

use super::Translator;
use std::cell::Cell;

/// A translator that has had room for more instructions than this gives its memory back.
const KEPT_INSTRUCTIONS: usize = 1 << 16;

thread_local! {
    /// A call takes it out, so one from inside a callback makes its own, and one that panics leaves
    /// none behind.
    static SPARE: Cell<Option<Box<Translator>>> = const { Cell::new(None) };
}

impl Translator {
    /// Lends the calling thread's own translator, for code that has nowhere to keep one.
    ///
    /// It lives until the thread ends, or until it has grown for an unusually large shader.
    pub fn with_spare<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        let mut translator = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = work(&mut translator);
        if translator.builder.capacity() <= KEPT_INSTRUCTIONS {
            // While its thread ends, there is nowhere to keep it.
            _ = SPARE.try_with(|spare| spare.set(Some(translator)));
        }
        result
    }
}
