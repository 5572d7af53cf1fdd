//! The numbers in an effect's records, which reading and writing share.

/// It stands for no register, element, technique or parameter.
pub(crate) const NONE: u32 = u32::MAX;

/// Those of `fx_2_0`.
pub(crate) mod early {
    use crate::{Scalar, Shape};

    // `D3DXPARAMETER_CLASS`, whose first four codes are these shapes.
    pub const SHAPES: [Shape; 4] =
        [Shape::Scalar, Shape::Vector, Shape::RowMajor, Shape::ColumnMajor];
    pub const OBJECT_CLASS: u32 = 4;
    pub const STRUCT_CLASS: u32 = 5;

    // `D3DXPARAMETER_TYPE`.
    pub const VOID: u32 = 0;
    pub const BOOL: u32 = 1;
    pub const INT: u32 = 2;
    pub const FLOAT: u32 = 3;
    /// The code of the first of [`Object::EARLY`](crate::Object::EARLY).
    pub const FIRST_OBJECT: u32 = 4;

    pub fn scalar(code: u32) -> Option<Scalar> {
        match code {
            BOOL => Some(Scalar::Bool),
            INT => Some(Scalar::Int),
            FLOAT => Some(Scalar::Float),
            _ => None,
        }
    }

    /// In a parameter's flags.
    pub const SHARED: u32 = 1;

    // The kinds of a state's value that is not a literal.
    /// A shader or an expression, whichever the state takes.
    pub const CODE: u32 = 0;
    pub const VARIABLE: u32 = 1;
    pub const COMPUTED_ELEMENT: u32 = 2;
}

/// Those of `fx_4_0` and later, from `EffectBinaryFormat.h`.
pub(crate) mod later {
    use crate::{Numeric, Scalar, Shape};

    // `EVarType`.
    pub const NUMERIC_CLASS: u32 = 1;
    pub const OBJECT_CLASS: u32 = 2;
    pub const STRUCT_CLASS: u32 = 3;
    pub const INTERFACE_CLASS: u32 = 4;

    // The bit fields of `SBinaryNumericType`, after three bits for the shape.
    const SCALAR_SHIFT: u32 = 3;
    const ROWS_SHIFT: u32 = 8;
    const COLUMNS_SHIFT: u32 = 11;
    const COLUMN_MAJOR: u32 = 1 << 14;

    pub fn numeric(code: u32) -> Option<Numeric> {
        let shape = match Shape::from_code(code & 0b111)? {
            Shape::RowMajor if code & COLUMN_MAJOR != 0 => Shape::ColumnMajor,
            shape => shape,
        };
        Some(Numeric {
            scalar: Scalar::from_code(code >> SCALAR_SHIFT & 0b11111)?,
            shape,
            rows: code >> ROWS_SHIFT & 0b111,
            columns: code >> COLUMNS_SHIFT & 0b111,
        })
    }

    pub fn numeric_code(Numeric { scalar, shape, rows, columns }: Numeric) -> u32 {
        let shape = match shape {
            Shape::ColumnMajor => Shape::RowMajor as u32 | COLUMN_MAJOR,
            shape => shape as u32,
        };
        shape | (scalar as u32) << SCALAR_SHIFT | rows << ROWS_SHIFT | columns << COLUMNS_SHIFT
    }

    // The flags of a buffer, and of one of its variables.
    pub const TEXTURE_BUFFER: u32 = 1;
    pub const SINGLE_BUFFER: u32 = 1 << 1;
    pub const PLACED: u32 = 1 << 2;

    // `ECompilerAssignmentType`.
    pub const NUMBERS: u32 = 1;
    pub const VARIABLE: u32 = 2;
    pub const ELEMENT: u32 = 3;
    pub const ELEMENT_AT: u32 = 4;
    pub const COMPUTED_ELEMENT: u32 = 5;
    pub const COMPUTED: u32 = 6;
    pub const SHADER: u32 = 7;
    pub const EXTENDED_SHADER: u32 = 8;

    // The words of a shader's record: with one stream's declaration, and with all of `fx_5_0`.
    pub const STREAMING_SHADER_WORDS: usize = 2;
    pub const EXTENDED_SHADER_WORDS: usize = 9;
}
