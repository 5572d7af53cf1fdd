//! Calls, and the helper functions that the text defines for itself.

use crate::operations::Form;
use crate::pieces::{Typed, put, swizzle};
use crate::{Language, Printer};
use dxshift_ir::Scalar;

/// The parameters of a helper function.
const PARAMETERS: [&str; 3] = ["a", "b", "c"];

impl<L: Language> Printer<'_, L> {
    /// Calls a function whose `count` parameters have the type `source`.
    pub(crate) fn call(
        &mut self,
        form: Form,
        result: Typed,
        source: Typed,
        count: usize,
        arguments: impl FnOnce(&mut Self),
    ) {
        let mut closing = ")";
        match form {
            // A search that finds nothing gives 32 set bits, which must be extended.
            Form::Converted(name) if result.scalar() != Scalar::I32 => {
                put!(
                    self,
                    result,
                    "(",
                    Typed::signed(result.ty.with_scalar(Scalar::I32)),
                    "(",
                    name
                );
                closing = ")))";
            }
            Form::Converted(name) => {
                put!(self, result, "(", name);
                closing = "))";
            }
            Form::Helper(name, body) => {
                self.define(name, result, source, count, |p| p.expand(body, result, source));
                put!(self, name);
            }
            Form::EachLane(name, body) => {
                self.define(name, result.with_lanes(1), source.with_lanes(1), count, |p| {
                    p.expand(body, result.with_lanes(1), source.with_lanes(1))
                });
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
                put!(self, name);
            }
            Form::Call(name) => put!(self, name),
            _ => put!(self, result),
        }
        put!(self, "(");
        arguments(self);
        put!(self, closing);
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
        if self.helpers.insert((name, [result.ty, source.ty])) {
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
        let mut parts = body.split('$');
        put!(self, parts.next().unwrap_or_default());
        for (letter, rest) in parts.map(|part| part.split_at(1)) {
            let ty = match letter {
                "T" => result,
                "A" => source,
                _ => Typed::unsigned(result.ty.with_scalar(Scalar::I32)),
            };
            put!(self, ty, rest);
        }
    }
}
