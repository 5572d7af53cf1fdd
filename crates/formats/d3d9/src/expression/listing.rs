//! Expressions as FXC lists them.

use super::{EXPRESSION, Expression, Place, Step, TEXTURE_SHADER, TYPED_EXPRESSION, Table};
use crate::listing::{constants, put};
use crate::{Constant, ConstantTable};
use dxshift_interface::{Result, printable};

struct Printer<'a> {
    expression: &'a Expression,
    /// In a typed expression, constants are shown by name. They are sorted by register.
    names: Vec<Constant>,
}

impl Expression {
    /// A preshader or texture shader, with its table.
    pub fn listing(&self, table: Option<ConstantTable>) -> Result<String> {
        let mut out = String::new();
        if let Some(table) = &table {
            constants::table(&mut out, table)?;
        }
        out.push_str(if self.version == TEXTURE_SHADER {
            "    tx_1_0\n"
        } else {
            "    preshader\n"
        });
        for line in self.lines(None)? {
            put!(&mut out, "    {line}\n");
        }
        let count = self.steps.len();
        put!(
            &mut out,
            "\n// approximately {count} instruction{} used\n",
            if count == 1 { "" } else { "s" }
        );
        Ok(out)
    }

    /// The instructions, with the names that `table` has for constants.
    pub fn lines(&self, table: Option<ConstantTable>) -> Result<Vec<String>> {
        let mut names = ConstantTable::constants_of(table)?;
        names.sort_by_key(|constant| constant.first);
        let printer = Printer { expression: self, names };
        Ok(self.steps.iter().map(|step| printer.step(step)).collect())
    }
}

impl Printer<'_> {
    fn step(&self, step: &Step) -> String {
        let mut out = format!("{} {}", step.operation, self.place(step.destination, step.lanes));
        for (position, &source) in step.sources.iter().enumerate() {
            let is_one = step.broadcasts && position == 0;
            if source.table == Table::Literal && source.index.is_none() {
                let lanes = (0..step.lanes)
                    .map(|lane| self.literal(source.lane + if is_one { 0 } else { lane }));
                put!(&mut out, ", ({})", lanes.collect::<Vec<_>>().join(", "));
            } else {
                put!(&mut out, ", {}", self.place(source, if is_one { 1 } else { step.lanes }));
            }
        }
        out
    }

    fn literal(&self, lane: u32) -> String {
        let bits = self.expression.literals.get(lane as usize).copied().unwrap_or(0);
        let single = f32::from_bits(bits as u32);
        let mut out = String::new();
        match self.expression.version {
            // The bits have no type, so those that make a normal float or -0 are shown as one.
            TYPED_EXPRESSION if single.is_normal() || bits == (-0.0_f32).to_bits().into() => {
                put!(&mut out, "{single:.6}")
            }
            TYPED_EXPRESSION => put!(&mut out, "{}", bits as i32),
            _ => crate::listing::general(&mut out, f64::from_bits(bits), 9),
        }
        out
    }

    fn place(&self, Place { table, lane, index }: Place, lanes: u32) -> String {
        let register = lane / 4;
        let index = index.map(|(table, lane)| self.place(Place::new(table, lane), 1));
        let owner = self.names[..self.names.partition_point(|it| it.first <= register)].last();
        let mut out = match (table, self.expression.version) {
            (Table::Constant, _) if let Some(Constant { name, first, count, .. }) = owner => {
                let is_element = register > *first || (*count > 1 && index.is_none());
                let name = printable(name);
                if is_element { format!("{name}[{}]", register - first) } else { name.to_string() }
            }
            (Table::Input, _) if register < 2 => ["vPos", "vPSize"][register as usize].into(),
            (Table::Output, TEXTURE_SHADER) => format!("oC{register}"),
            (Table::Output, EXPRESSION | TYPED_EXPRESSION) if lane == 0 => "expr".into(),
            (Table::Output, EXPRESSION | TYPED_EXPRESSION) => format!("expr{register}"),
            (Table::Output, _) => format!("c{register}"),
            _ => format!("{table}{register}"),
        };
        if let Some(index) = index {
            put!(&mut out, "[{index}]");
        }
        let is_whole_register = lane.is_multiple_of(4) && lanes == 4;
        if !is_whole_register {
            out.push('.');
            out.extend((lane..lane + lanes).map(|lane| ['x', 'y', 'z', 'w'][lane as usize % 4]));
        }
        out
    }
}
