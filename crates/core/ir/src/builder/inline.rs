//! Inlining. No module has calls, so a reader builds a function's body at each call of it.
//!
//! The reader binds the arguments in its own terms. What all readers share is here: the stack of
//! calls, where a return goes, the refusal of recursion, and the limit on the work, which doubles
//! with each function that calls the next one twice.

use super::{Builder, Label};
use dxshift_interface::{Error, Result, ensure, error, limits};

/// What a return before the end of a function's body does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlyReturn {
    /// It goes on after the call, by leaving a block around the body.
    ToCaller,
    /// There is none, or nothing follows the call, so that it can end the shader.
    EndsShader,
}

/// A call whose body is being built.
pub(super) struct Call {
    callee: usize,
    exit: Option<Label>,
}

impl Builder {
    /// Starts the body of a function. `callee` is any number that tells it from the others.
    ///
    /// # Errors
    /// If the function is being inlined already, or the calls nest too deeply.
    pub fn begin_call(&mut self, callee: usize, early_return: EarlyReturn) -> Result<()> {
        ensure!(
            !self.is_inlining(callee),
            Invalid,
            "a function calls itself, and shaders cannot recurse"
        );
        ensure!(
            self.calls.len() < limits::NESTING,
            Limit,
            "calls nest deeper than {}",
            limits::NESTING
        );
        let exit = match early_return {
            EarlyReturn::ToCaller => Some(self.begin_block()),
            EarlyReturn::EndsShader => None,
        };
        self.calls.push(Call { callee, exit });
        Ok(())
    }

    /// Ends the body of the innermost call.
    pub fn end_call(&mut self) {
        if self.calls.pop().is_some_and(|call| call.exit.is_some()) {
            self.end();
        }
    }

    /// What a return has to [`exit`](Self::exit), unless it ends the shader.
    #[inline]
    pub fn call_exit(&self) -> Option<Label> {
        self.calls.last()?.exit
    }

    /// The number of calls around the current place.
    pub fn call_depth(&self) -> usize {
        self.calls.len()
    }

    /// Whether the current place is within a call of this function.
    pub fn is_inlining(&self, callee: usize) -> bool {
        self.calls.iter().any(|call| call.callee == callee)
    }
}

/// The work that a reader may still do.
///
/// The builder limits the instructions that are made. But inlined code may fold to nothing, and
/// still take time.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    left: usize,
    limit: usize,
}

impl Budget {
    /// A budget of `limit` steps.
    pub fn new(limit: usize) -> Self {
        Self { left: limit, limit }
    }

    /// Counts steps before they are taken.
    ///
    /// # Errors
    /// If they pass the limit.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        match self.left.checked_sub(steps) {
            Some(left) => {
                self.left = left;
                Ok(())
            }
            None => Err(self.exhaust()),
        }
    }

    #[cold]
    fn exhaust(&mut self) -> Error {
        self.left = 0;
        error!(Limit, "inlining and flattening take more than {} steps", self.limit)
    }
}
