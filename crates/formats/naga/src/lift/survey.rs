//! What must be known of a function before its code is lifted.

use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, Expression, Function, GlobalVariable, Handle, Module, Statement, TypeInner,
};

/// The blocks directly inside a statement.
fn blocks(statement: &Statement) -> impl Iterator<Item = &[Statement]> {
    let (first, second, cases): (&[Statement], &[Statement], &[naga::SwitchCase]) = match statement
    {
        Statement::Block(block) => (block, &[], &[]),
        Statement::If { accept, reject, .. } => (accept, reject, &[]),
        Statement::Loop { body, continuing, .. } => (body, continuing, &[]),
        Statement::Switch { cases, .. } => (&[], &[], cases),
        _ => (&[], &[], &[]),
    };
    [first, second]
        .into_iter()
        .filter(|block| !block.is_empty())
        .chain(cases.iter().map(|case| &case.body[..]))
}

/// Visits the statements of a block at every depth.
pub(super) fn visit<'a>(block: &'a [Statement], visitor: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visitor(statement);
        for inner in blocks(statement) {
            visit(inner, visitor);
        }
    }
}

/// The expressions through which a statement may write. Some are not pointers.
pub(super) fn written(statement: &Statement) -> &[Handle<Expression>] {
    match statement {
        Statement::Store { pointer, .. } | Statement::RayQuery { query: pointer, .. } => {
            std::slice::from_ref(pointer)
        }
        Statement::Call { arguments, .. } => arguments,
        _ => &[],
    }
}

/// The expression that a chain of accesses starts from.
pub(super) fn root(function: &Function, mut pointer: Handle<Expression>) -> &Expression {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    &function.expressions[pointer]
}

/// The private variables that some function may write, in order.
pub(super) fn written_globals(module: &Module, entry: &Function) -> Vec<Handle<GlobalVariable>> {
    let is_private = |global: &GlobalVariable| global.space == AddressSpace::Private;
    let mut globals = Vec::new();
    if module.global_variables.iter().any(|(_, global)| is_private(global)) {
        for function in module.functions.iter().map(|(_, function)| function).chain([entry]) {
            visit(&function.body, &mut |statement| {
                for &pointer in written(statement) {
                    if let Expression::GlobalVariable(global) = *root(function, pointer)
                        && is_private(&module.global_variables[global])
                    {
                        globals.push(global);
                    }
                }
            });
        }
    }
    globals.sort_unstable();
    globals.dedup();
    globals
}

/// For each local variable, whether an array in it may be indexed at run time.
pub(super) fn indexed_locals(
    module: &Module,
    function: &Function,
    info: &FunctionInfo,
) -> Vec<bool> {
    let mut indexed = vec![false; function.local_variables.len()];
    let mut mark = |pointer| {
        if let Expression::LocalVariable(local) = root(function, pointer) {
            indexed[local.index()] = true;
        }
    };
    for (_, expression) in function.expressions.iter() {
        if let Expression::Access { base, .. } = *expression
            && let TypeInner::Pointer { base: pointee, .. } =
                *info[base].ty.inner_with(&module.types)
            && !matches!(module.types[pointee].inner, TypeInner::Vector { .. })
        {
            mark(base);
        }
    }
    visit(&function.body, &mut |statement| {
        if let Statement::Call { arguments, .. } = statement {
            // The callee may index what it is given.
            for &argument in arguments {
                mark(argument);
            }
        }
    });
    indexed
}

/// Whether a `return` has code to skip. `is_last` says that nothing follows the block.
pub(super) fn returns_early(block: &[Statement], is_last: bool) -> bool {
    block.iter().enumerate().any(|(index, statement)| {
        let is_last = is_last && index + 1 == block.len();
        match statement {
            Statement::Return { .. } => !is_last,
            Statement::Switch { cases, .. } => {
                cases.iter().any(|case| returns_early(&case.body, is_last && !case.fall_through))
            }
            Statement::Loop { .. } => blocks(statement).any(|inner| returns_early(inner, false)),
            _ => blocks(statement).any(|inner| returns_early(inner, is_last)),
        }
    })
}

/// Whether a statement holds a `continue` of the loop around it.
pub(super) fn continues(statement: &Statement) -> bool {
    match statement {
        Statement::Continue => true,
        Statement::Loop { .. } => false,
        _ => blocks(statement).flatten().any(continues),
    }
}

/// Whether a block is short, and means the same whichever invocations run it together.
pub(super) fn can_repeat(function: &Function, block: &[Statement]) -> bool {
    const MOST: usize = 16;
    let is_solitary = |handle| {
        !matches!(
            function.expressions[handle],
            Expression::Derivative { .. } | Expression::ImageSample { .. }
        )
    };
    block.len() <= MOST
        && block.iter().all(|statement| match statement {
            Statement::Emit(range) => {
                range.clone().count() <= MOST && range.clone().all(is_solitary)
            }
            Statement::Block(inner) => can_repeat(function, inner),
            other => matches!(other, Statement::Store { .. }),
        })
}
