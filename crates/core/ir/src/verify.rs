//! Checks the rules that the builder promises and the writers rely on. It is for tests and debug builds.

use crate::{Function, Inst, Module, Op, Scalar, Shape, Type, Value};

/// Checks structure, scopes and types.
///
/// # Errors
/// Describes the first broken rule, which is a fault of dxshift and not of its input.
pub fn verify(module: &Module) -> Result<(), String> {
    module.functions().try_for_each(|function| {
        let visible = vec![false; function.insts().len()];
        let mut verifier = Verifier { module, function, visible, defined: Vec::new(), open: Vec::new(), ended: false };
        for (value, inst) in function.iter() {
            verifier.instruction(value, inst).map_err(|rule| format!("{value:?} ({}): {rule}", inst.op.name()))?;
        }
        Ok(require(verifier.ended && verifier.open.is_empty(), "the function does not end with a terminator")?)
    })
}

type Check = Result<(), &'static str>;

fn require(condition: bool, rule: &'static str) -> Check {
    if condition { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: Vec<bool>,
    /// The visible values that have a scope, in order.
    defined: Vec<Value>,
    /// The openers of the enclosing constructs.
    open: Vec<Value>,
    /// Whether the current arm has had its terminator.
    ended: bool,
}

impl Verifier<'_> {
    fn instruction(&mut self, value: Value, inst: &Inst) -> Check {
        if inst.op == Op::Nop {
            return Ok(());
        }
        let operands = self.function.operands(inst);
        let visible = |operand: &Value| !operand.is_some() || self.visible.get(operand.index()) == Some(&true);
        require(operands.iter().all(visible), "an operand is out of scope")?;
        require(inst.op != Op::Cast && inst.ty.scalar() != Scalar::Untyped, "a type is not settled")?;
        self.structure(value, inst)?;
        let types: Vec<Type> = operands.iter().map(|&operand| self.function[operand].ty).collect();
        require(self.types_fit(value, inst, &types), "the types do not fit")?;
        self.visible[value.index()] = inst.ty != Type::VOID;
        if !inst.is_constant() {
            self.defined.push(value);
        }
        Ok(())
    }

    fn structure(&mut self, value: Value, inst: &Inst) -> Check {
        let function = self.function;
        let previous = function.insts()[value.index() - 1].op;
        let innermost = self.open.last().copied().unwrap_or_default();
        let closes_arm = matches!(inst.op, Op::Else | Op::Case | Op::End);
        require(closes_arm == (self.ended || previous == Op::Switch), "an arm does not end with its one terminator")?;
        self.ended = inst.op.terminates();
        while closes_arm && let Some(hidden) = self.defined.pop_if(|defined| *defined > innermost) {
            self.visible[hidden.index()] = false;
        }
        match inst.op {
            Op::Else => require(function[innermost].op == Op::If, "it is not in an if"),
            Op::Case => require(function[innermost].op == Op::Switch, "it is not in a switch"),
            Op::End => {
                let paired = self.open.pop() == Some(inst.partner()) && function[innermost].partner() == value;
                require(paired, "it does not match its opener")
            }
            Op::Param => require(matches!(previous, Op::Loop | Op::Param), "it does not follow a loop"),
            Op::Merge => require(matches!(previous, Op::End | Op::Merge), "it does not follow an end"),
            Op::Exit | Op::Continue => {
                require(self.open.binary_search(&inst.partner()).is_ok(), "its target does not enclose it")?;
                let target = function[inst.partner()].op;
                require(inst.op == Op::Exit || target == Op::Loop, "its target is not a loop")?;
                require(target != Op::If || inst.partner() == innermost, "it leaves an outer if")
            }
            op => {
                self.open.extend(op.opens().then_some(value));
                Ok(())
            }
        }
    }

    fn types_fit(&self, value: Value, inst: &Inst, types: &[Type]) -> bool {
        let (function, ty) = (self.function, inst.ty);
        let first = types.first().copied().unwrap_or(Type::VOID);
        let all_are = |count: u8, ty: Type| types.len() == count as usize && types.iter().all(|&other| other == ty);
        let tests = ty == first.with_scalar(Scalar::Bool);
        let feeds = |after: Value| function.results(after).map(|result| function[result].ty).eq(types.iter().copied());
        let stores = |value: Type, whole: Type| {
            value.scalar() == whole.scalar() && inst.first_lane() + value.lanes() <= whole.lanes()
        };
        match (inst.op.shape(), inst.op) {
            (Shape::Float(count), _) => ty.scalar().is_float() && all_are(count, ty),
            (Shape::Integer(count), _) => ty.scalar().is_integer() && all_are(count, ty),
            (Shape::Logic(count), _) => !ty.scalar().is_float() && all_are(count, ty),
            (Shape::FloatTest(count), _) => first.scalar().is_float() && all_are(count, first) && tests,
            (Shape::IntegerTest, _) => !first.scalar().is_float() && all_are(2, first) && tests,
            (Shape::Conversion, _) => types.len() == 1 && first.lanes() == ty.lanes() && first != ty,
            (Shape::Reduction(count), _) => all_are(count, first) && first.lane() == ty && first != ty,
            (Shape::Resource, _) => first == Type::HANDLE,
            (_, Op::Compose) => (0..ty.lanes()).map(|index| inst.composed(index)).all(|lane| {
                let source = &function[lane.value()];
                source.op != Op::Compose && source.ty.scalar() == ty.scalar() && lane.index() < source.ty.lanes()
            }),
            (_, Op::Select) => types == [ty.with_scalar(Scalar::Bool), ty, ty],
            (_, Op::Bitcast) => {
                let width = |ty: Type| ty.scalar().bits() * ty.lanes() as u32;
                first != ty && width(first) == width(ty)
            }
            (_, Op::If | Op::Discard) => types == [Type::BOOL],
            (_, Op::Switch) => types == [Type::I32],
            (_, Op::Loop) => feeds(value),
            (_, Op::Continue) => feeds(inst.partner()),
            (_, Op::Exit) => feeds(function[inst.partner()].partner()),
            (_, Op::LoadVarying) => ty == self.module.varying_type(inst.varying()),
            (_, Op::StoreVarying) => stores(first, self.module.varying_type(inst.varying())),
            (_, Op::Load) => first == Type::I32 && ty == self.module.objects[inst.object()].element,
            (_, Op::Store) => first == Type::I32 && stores(types[1], self.module.objects[inst.object()].element),
            _ => true,
        }
    }
}
