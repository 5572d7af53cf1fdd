//! What the attributes of an entry point say about its stage.

use super::Lower;
use crate::fault::{At, Result, fail, fault, require};
use crate::tree::{Attribute, ExpressionId, Function, Node};
use dxshift_interface::{Execution, Stage};

impl<'a> Lower<'a> {
    pub(super) fn attribute<'f>(
        &self,
        function: &'f Function,
        name: &str,
    ) -> Option<&'f Attribute> {
        function.attributes.iter().find(|attribute| self.name(attribute.name) == name)
    }

    pub(super) fn string(&self, id: ExpressionId) -> Option<String> {
        let (Node::Text(end), At(start), mut text) =
            (self.program[id].node, self.program[id].at, String::new())
        else {
            return None;
        };
        let tokens = &self.sources.tokens[start as usize..end.0 as usize];
        for token in tokens {
            crate::literal::unquote(token.text(&self.sources.text), &mut text);
        }
        Some(text)
    }

    /// The one string of an attribute, as a `T`.
    pub(super) fn word<T>(
        &self,
        function: &'a Function,
        name: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(attribute) = self.attribute(function, name) else { return Ok(None) };
        let text = if let [only] = *self.program.operands(attribute.arguments) {
            self.string(only)
        } else {
            None
        };
        let Some(text) = text else {
            fail!(
                attribute.at,
                EntryAttribute,
                "cannot match attribute {name}: one string is expected"
            )
        };
        read(&text)
            .map(Some)
            .ok_or_else(|| fault!(attribute.at, EntryAttribute, "{text:?} is not a valid {name}"))
    }

    /// The numbers of an attribute.
    fn numbers<const N: usize>(
        &mut self,
        function: &'a Function,
        name: &str,
        are_whole: bool,
    ) -> Result<Option<([f64; N], At)>> {
        let Some(attribute) = self.attribute(function, name) else { return Ok(None) };
        let arguments = self.program.operands(attribute.arguments);
        let mut numbers = [0.0; N];
        require!(
            arguments.len() == N,
            attribute.at,
            EntryAttribute,
            "cannot match attribute {name}: {N} parameters are expected"
        );
        for (number, &argument) in numbers.iter_mut().zip(arguments) {
            let base = self.program[argument]
                .ty
                .numeric()
                .filter(|it| it.form == crate::types::Form::Scalar)
                .map(|it| it.base);
            let known =
                self.evaluate(argument)?.zip(base.filter(|base| !are_whole || !base.is_float()));
            let Some((bits, base)) = known else {
                fail!(
                    attribute.at,
                    EntryAttribute,
                    "cannot match attribute {name}: literal numbers are expected"
                )
            };
            *number = if base.is_float() { f64::from_bits(bits[0]) } else { bits[0] as i64 as f64 };
        }
        Ok(Some((numbers, attribute.at)))
    }

    fn count_of(
        &mut self,
        function: &'a Function,
        name: &str,
        range: std::ops::RangeInclusive<u32>,
    ) -> Result<Option<u32>> {
        let Some(([count], at)) = self.numbers(function, name, true)? else { return Ok(None) };
        require!(
            count >= 0.0 && range.contains(&(count as u32)),
            at,
            AttributeRange,
            "{name} must be between {} and {}",
            range.start(),
            range.end()
        );
        Ok(Some(count as u32))
    }

    /// It ends any function in the builder.
    pub(super) fn execution(&mut self, function: &'a Function) -> Result<Execution> {
        let missing = |name: &str| {
            fault!(function.at, EntryAttribute, "the entry point needs the attribute '{name}'")
        };
        let mut execution = Execution::default();
        match self.profile.stage {
            Stage::Pixel => {
                execution.early_depth_stencil =
                    self.attribute(function, "earlydepthstencil").is_some() && self.model() >= 50;
            }
            Stage::Compute => {
                let (sizes, at) = self
                    .numbers::<3>(function, "numthreads", true)?
                    .ok_or_else(|| missing("numthreads"))?;
                let (most, deepest) = if self.model() < 50 { (768.0, 1) } else { (1024.0, 64) };
                let fits =
                    sizes.iter().all(|&size| size >= 1.0) && sizes.iter().product::<f64>() <= most;
                require!(
                    fits,
                    at,
                    ThreadGroup,
                    "the product of the arguments of numthreads must be between 1 and {most}"
                );
                require!(
                    sizes[2] as u32 <= deepest,
                    at,
                    ThreadGroup,
                    "the final dimension of numthreads must be at most {deepest}"
                );
                execution.thread_group = sizes.map(|size| size as u32);
            }
            Stage::Geometry => {
                execution.output_vertices = self
                    .count_of(function, "maxvertexcount", 1..=1024)?
                    .ok_or_else(|| missing("maxvertexcount"))?;
                execution.instances = self.count_of(function, "instance", 1..=32)?.unwrap_or(0);
            }
            Stage::Hull | Stage::Domain => {
                execution.domain = Some(
                    self.word(function, "domain", dxshift_interface::Domain::from_name)?
                        .ok_or_else(|| missing("domain"))?,
                );
            }
            _ => {}
        }
        if self.profile.stage == Stage::Hull {
            let partitioning =
                self.word(function, "partitioning", dxshift_interface::Partitioning::from_name)?;
            execution.partitioning = Some(partitioning.ok_or_else(|| missing("partitioning"))?);
            let output = self.word(
                function,
                "outputtopology",
                dxshift_interface::TessellatorOutput::from_name,
            )?;
            execution.tessellator_output = Some(output.ok_or_else(|| missing("outputtopology"))?);
            execution.output_vertices = self
                .count_of(function, "outputcontrolpoints", 0..=32)?
                .ok_or_else(|| missing("outputcontrolpoints"))?;
            execution.max_tess_factor =
                self.numbers(function, "maxtessfactor", false)?.map(|([most], _)| most as f32);
            let is_isoline = execution.domain == Some(dxshift_interface::Domain::Isoline);
            let fits = output.is_some_and(|it| it as u32 == 1 || (it as u32 == 2) == is_isoline);
            require!(
                fits,
                function.at,
                TessellationTopology,
                "the output topology does not fit the domain"
            );
        }
        Ok(execution)
    }
}
