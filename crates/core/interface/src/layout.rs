//! How constants lie in a buffer.

use crate::Name;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The members of a constant buffer, or the element of a structured buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layout {
    /// The size in bytes.
    pub size: u32,
    /// The variables, in the order of the source.
    pub members: Vec<Member>,
}

/// A variable in a buffer, or a member of a struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// The name in the source.
    pub name: Name,
    /// Bytes from the start of the buffer or struct.
    pub offset: u32,
    /// The size in bytes. It is 0 where reflection does not state it, as for members of structs.
    pub size: u32,
    /// The type.
    #[serde(rename = "type")]
    pub ty: DataType,
    /// Whether the shader reads it.
    pub used: bool,
    /// The initial value in the source, as 32-bit words with the buffer's padding.
    pub default: Option<Vec<u32>>,
    /// The first register and the number of the textures within it, and the same for samplers.
    #[serde(skip)]
    pub object_slots: [Option<(u32, u32)>; 2],
}

/// The type of a [`Member`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataType {
    /// The shape.
    pub class: TypeClass,
    /// The type of each number, or the kind of object.
    pub base: BaseType,
    /// The name in the source, where reflection has it.
    pub name: Option<Name>,
    /// Rows of a matrix; 1 for scalars and vectors.
    pub rows: u32,
    /// Columns of a matrix, or lanes of a vector.
    pub columns: u32,
    /// The length of an array, with all dimensions multiplied; 0 if it is not an array.
    pub elements: u32,
    /// The members of a struct.
    pub members: Vec<Member>,
}

/// Prints the type as HLSL spells it, without the array length.
impl fmt::Display for DataType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { base, rows, columns, .. } = self;
        let name = self.name.as_deref().map(|name| format!(" {name}")).unwrap_or_default();
        match self.class {
            TypeClass::Scalar | TypeClass::Object => write!(formatter, "{base}"),
            TypeClass::Vector => write!(formatter, "{base}{columns}"),
            TypeClass::RowMajorMatrix => write!(formatter, "row_major {base}{rows}x{columns}"),
            TypeClass::ColumnMajorMatrix => write!(formatter, "{base}{rows}x{columns}"),
            TypeClass::Struct | TypeClass::InterfaceClass => write!(formatter, "struct{name}"),
            TypeClass::InterfacePointer => write!(formatter, "interface{name}"),
        }
    }
}

crate::coded_enum! {
    /// The shape of a [`DataType`]. The codes are `D3D_SHADER_VARIABLE_CLASS` values.
    #[derive(Default, PartialOrd, Ord)]
    pub enum TypeClass {
        #[default]
        Scalar = 0, "scalar";
        Vector = 1, "vector";
        RowMajorMatrix = 2, "row_major";
        ColumnMajorMatrix = 3, "column_major";
        Object = 4, "object";
        Struct = 5, "struct";
        InterfaceClass = 6, "class";
        InterfacePointer = 7, "interface";
    }
}

crate::coded_enum! {
    /// What a [`DataType`] is made of. The codes are `D3D_SHADER_VARIABLE_TYPE` values.
    #[derive(Default)]
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum BaseType {
        #[default]
        Void = 0, "void";
        Bool = 1, "bool";
        Int = 2, "int";
        Float = 3, "float";
        String = 4, "string";
        Texture = 5, "texture";
        Texture1D = 6, "Texture1D";
        Texture2D = 7, "Texture2D";
        Texture3D = 8, "Texture3D";
        TextureCube = 9, "TextureCube";
        Sampler = 10, "SamplerState";
        Sampler1D = 11, "sampler1D";
        Sampler2D = 12, "sampler2D";
        Sampler3D = 13, "sampler3D";
        SamplerCube = 14, "samplerCUBE";
        PixelShader = 15, "PixelShader";
        VertexShader = 16, "VertexShader";
        Uint = 19, "uint";
        Uint8 = 20, "uint8";
        Buffer = 25, "Buffer";
        Texture1DArray = 28, "Texture1DArray";
        Texture2DArray = 29, "Texture2DArray";
        Texture2DMs = 32, "Texture2DMS";
        Texture2DMsArray = 33, "Texture2DMSArray";
        TextureCubeArray = 34, "TextureCubeArray";
        InterfacePointer = 37, "interface";
        Double = 39, "double";
        Min8Float = 52, "min8float";
        Min10Float = 53, "min10float";
        Min16Float = 54, "min16float";
        Min12Int = 55, "min12int";
        Min16Int = 56, "min16int";
        Min16Uint = 57, "min16uint";
        Int16 = 58, "int16_t";
        Uint16 = 59, "uint16_t";
        Float16 = 60, "float16_t";
        Int64 = 61, "int64_t";
        Uint64 = 62, "uint64_t";
    }
}
