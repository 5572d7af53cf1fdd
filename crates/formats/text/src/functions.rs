//! Calls, and the helper functions that the text defines for itself.

use crate::operations::Form;
use crate::pieces::{Typed, put, swizzle};
use crate::{Language, Printer};
use dxshift_ir::{Scalar, Type};

/// The parameters of a helper function.
const PARAMETERS: [&str; 3] = ["a", "b", "c"];

/// What tells helper functions apart. The types are compared first, because that is cheaper.
#[derive(PartialEq, Eq)]
pub(crate) struct Signature {
    result: Type,
    source: Type,
    name: &'static str,
}

impl<L: Language> Printer<'_, L> {
    /// Calls a function whose `count` parameters have the type `source`.
    #[inline(always)]
    pub(crate) fn call(
        &mut self,
        form: Form,
        result: Typed,
        source: Typed,
        count: usize,
        arguments: impl FnOnce(&mut Self),
    ) {
        let closings = self.begin_call(form, result, source, count);
        arguments(self);
        self.out.push_padded(b")))", closings);
    }

    /// Writes all that precedes the arguments, and gives the number of parentheses that it opens.
    fn begin_call(&mut self, form: Form, result: Typed, source: Typed, count: usize) -> usize {
        match form {
            Form::Call(name) => put!(self, name, "("),
            Form::Helper(name, _) | Form::EachLane(name, _) => {
                if !self.is_defined(name, result, source) {
                    self.define_helper(form, result, source, count);
                }
                put!(self, name, "(");
            }
            // A search that finds nothing gives 32 set bits, which must be extended.
            Form::Converted(name) if result.scalar() != Scalar::I32 => {
                let signed_word = Typed::signed(result.ty.with_scalar(Scalar::I32));
                put!(self, result, "(", signed_word, "(", name, "(");
                return 3;
            }
            Form::Converted(name) => {
                put!(self, result, "(", name, "(");
                return 2;
            }
            _ => put!(self, result, "("),
        }
        1
    }

    /// There are few helpers and few types, so the list is short.
    fn is_defined(&self, name: &'static str, result: Typed, source: Typed) -> bool {
        self.helpers.contains(&Signature { result: result.ty, source: source.ty, name })
    }

    #[inline(never)]
    fn define_helper(&mut self, form: Form, result: Typed, source: Typed, count: usize) {
        if let Form::Helper(name, body) = form {
            self.define(name, result, source, count, |p| p.expand(body, result, source));
        } else if let Form::EachLane(name, body) = form {
            let for_scalars = Form::Helper(name, body);
            self.define_helper(for_scalars, result.with_lanes(1), source.with_lanes(1), count);
            self.define(name, result, source, count, |p| {
                put!(p, "return ", result, "(");
                p.list(0..result.lanes(), |p, lane| {
                    put!(p, name, "(");
                    p.list(&PARAMETERS[..count], |p, parameter| {
                        put!(p, *parameter, swizzle(lane, 1, 4))
                    });
                    put!(p, ")");
                });
                put!(p, ");");
            });
        }
    }

    /// Defines a function among the declarations, unless it is there for these types.
    pub(crate) fn define(
        &mut self,
        name: &'static str,
        result: Typed,
        source: Typed,
        count: usize,
        body: impl FnOnce(&mut Self),
    ) {
        if !self.is_defined(name, result, source) {
            self.helpers.push(Signature { result: result.ty, source: source.ty, name });
            self.declare(|p| {
                put!(p, "\n", result, " ", name, "(");
                p.list(&PARAMETERS[..count], |p, parameter| put!(p, source, " ", *parameter));
                put!(p, ") {\n    ");
                body(p);
                put!(p, "\n}\n");
            });
        }
    }

    /// Writes the body of a [`Form::Helper`] with the types in place of their `$` letters.
    fn expand(&mut self, body: &str, result: Typed, source: Typed) {
        let mut rest = body;
        while let Some(mark) = memchr::memchr(b'$', rest.as_bytes()) {
            let ty = match rest.as_bytes()[mark + 1] {
                b'T' => result,
                b'A' => source,
                _ => Typed::unsigned(result.ty.with_scalar(Scalar::I32)),
            };
            put!(self, &rest[..mark], ty);
            rest = &rest[mark + 2..];
        }
        put!(self, rest);
    }
}
