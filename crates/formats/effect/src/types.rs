//! The types of parameters.

use dxshift_interface::{Name, coded_enum, format_name};

coded_enum! {
    /// The type of one number. The codes are those of `fx_4_0`.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum Scalar {
        #[default]
        Float = 1, "float";
        Int = 2, "int";
        Uint = 3, "uint";
        Bool = 4, "bool";
    }
}

coded_enum! {
    /// How numbers are arranged. The codes are those of `fx_4_0`, which keeps a matrix's order
    /// apart.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum Shape {
        #[default]
        Scalar = 1, "scalar";
        Vector = 2, "vector";
        RowMajor = 3, "row_major";
        ColumnMajor = 4, "column_major";
    }
}

coded_enum! {
    /// A type of object. The codes below 64 are those of `fx_4_0` and later.
    #[derive(PartialOrd, Ord)]
    pub enum Object {
        String = 1, "String";
        BlendState = 2, "BlendState";
        DepthStencilState = 3, "DepthStencilState";
        RasterizerState = 4, "RasterizerState";
        PixelShader = 5, "PixelShader";
        VertexShader = 6, "VertexShader";
        GeometryShader = 7, "GeometryShader";
        Texture = 9, "texture";
        Texture1D = 10, "Texture1D";
        Texture1DArray = 11, "Texture1DArray";
        Texture2D = 12, "Texture2D";
        Texture2DArray = 13, "Texture2DArray";
        Texture2DMs = 14, "Texture2DMS";
        Texture2DMsArray = 15, "Texture2DMSArray";
        Texture3D = 16, "Texture3D";
        TextureCube = 17, "TextureCube";
        RenderTargetView = 19, "RenderTargetView";
        DepthStencilView = 20, "DepthStencilView";
        Sampler = 21, "SamplerState";
        Buffer = 22, "Buffer";
        TextureCubeArray = 23, "TextureCubeArray";
        ComputeShader = 28, "ComputeShader";
        HullShader = 29, "HullShader";
        DomainShader = 30, "DomainShader";
        RwTexture1D = 31, "RWTexture1D";
        RwTexture1DArray = 32, "RWTexture1DArray";
        RwTexture2D = 33, "RWTexture2D";
        RwTexture2DArray = 34, "RWTexture2DArray";
        RwTexture3D = 35, "RWTexture3D";
        RwBuffer = 36, "RWBuffer";
        ByteAddressBuffer = 37, "ByteAddressBuffer";
        RwByteAddressBuffer = 38, "RWByteAddressBuffer";
        StructuredBuffer = 39, "StructuredBuffer";
        RwStructuredBuffer = 40, "RWStructuredBuffer";
        IncrementingBuffer = 41, "RWStructuredBufferAlloc";
        DecrementingBuffer = 42, "RWStructuredBufferConsume";
        AppendBuffer = 43, "AppendStructuredBuffer";
        ConsumeBuffer = 44, "ConsumeStructuredBuffer";
        Sampler1D = 64, "sampler1D";
        Sampler2D = 65, "sampler2D";
        Sampler3D = 66, "sampler3D";
        SamplerCube = 67, "samplerCUBE";
    }
}

impl Object {
    /// The objects of `fx_2_0`, whose codes count on from 4.
    pub const EARLY: [Self; 13] = {
        use Object::*;
        [
            String,
            Texture,
            Texture1D,
            Texture2D,
            Texture3D,
            TextureCube,
            Sampler,
            Sampler1D,
            Sampler2D,
            Sampler3D,
            SamplerCube,
            PixelShader,
            VertexShader,
        ]
    };
    /// The shaders that have a second code, from 25 on, for the data of `fx_5_0`.
    pub(crate) const EXTENDED: [Self; 3] =
        [Self::PixelShader, Self::VertexShader, Self::GeometryShader];
    /// The code of a geometry shader with one stream's declaration.
    pub(crate) const STREAMING_SHADER: u32 = 8;
    pub(crate) const FIRST_EXTENDED: u32 = 25;

    /// The object with this code in `fx_4_0` and later.
    pub(crate) fn of_later_code(code: u32) -> Option<Self> {
        if code == Self::STREAMING_SHADER {
            return Some(Self::GeometryShader);
        }
        let extended = Self::EXTENDED.get(code.wrapping_sub(Self::FIRST_EXTENDED) as usize);
        extended.copied().or(Self::from_code(code).filter(|object| !object.is_typed_sampler()))
    }

    /// Whether it is a sampler for one kind of texture, which only `fx_2_0` has.
    fn is_typed_sampler(self) -> bool {
        matches!(self, Self::Sampler1D | Self::Sampler2D | Self::Sampler3D | Self::SamplerCube)
    }

    /// Whether it is a shader.
    pub fn is_shader(self) -> bool {
        Self::EXTENDED.contains(&self)
            || matches!(self, Self::ComputeShader | Self::HullShader | Self::DomainShader)
    }

    /// Whether it is a sampler.
    pub fn is_sampler(self) -> bool {
        self == Self::Sampler || self.is_typed_sampler()
    }

    /// Whether it holds states.
    pub fn is_block(self) -> bool {
        self.is_sampler()
            || matches!(self, Self::BlendState | Self::DepthStencilState | Self::RasterizerState)
    }

    /// Whether it is a texture or buffer that shaders only read.
    pub fn is_resource(self) -> bool {
        use Object::*;
        matches!(self, Texture | Texture1D | Texture1DArray | Texture2D | Texture2DArray)
            || matches!(self, Texture2DMs | Texture2DMsArray | Texture3D | TextureCube)
            || matches!(self, Buffer | TextureCubeArray | ByteAddressBuffer | StructuredBuffer)
    }

    /// Whether it is a texture or buffer that shaders write.
    pub fn is_writable(self) -> bool {
        use Object::*;
        matches!(self, RwTexture1D | RwTexture1DArray | RwTexture2D | RwTexture2DArray)
            || matches!(self, RwTexture3D | RwBuffer | RwByteAddressBuffer | RwStructuredBuffer)
            || matches!(
                self,
                IncrementingBuffer | DecrementingBuffer | AppendBuffer | ConsumeBuffer
            )
    }
}

/// A scalar, vector or matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Numeric {
    /// The type of each number.
    pub scalar: Scalar,
    /// How they are arranged.
    pub shape: Shape,
    /// 1 unless it is a matrix.
    pub rows: u32,
    /// The lanes of each row.
    pub columns: u32,
}

/// What a [`Type`] is, apart from being an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Numbers.
    Numeric(Numeric),
    /// An object.
    Object(Object),
    /// A struct or class: its members, its base, and the interfaces that it implements.
    Struct(Vec<Member>, Option<Box<Type>>, Vec<Type>),
    /// An interface.
    Interface,
}

impl Default for Kind {
    fn default() -> Self {
        Self::Numeric(Numeric::default())
    }
}

/// A member of a struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its name.
    pub name: Name,
    /// Its semantic, or nothing.
    pub semantic: Name,
    /// Bytes from the start of the struct.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
}

/// The type of a parameter. In `fx_2_0` it has no size and no stride.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    /// Its name, without the length of an array.
    pub name: Name,
    /// What each element is.
    pub kind: Kind,
    /// The elements of all dimensions; 0 if it is not an array.
    pub elements: u32,
    /// Its bytes in a buffer.
    pub size: u32,
    /// The bytes from one element to the next.
    pub stride: u32,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        let name = match &kind {
            Kind::Numeric(Numeric { scalar, shape: Shape::Scalar, .. }) => scalar.name().into(),
            Kind::Numeric(Numeric { scalar, shape: Shape::Vector, columns, .. }) => {
                format_name!("{scalar}{columns}")
            }
            Kind::Numeric(Numeric { scalar, rows, columns, .. }) => {
                format_name!("{scalar}{rows}x{columns}")
            }
            Kind::Object(object) => object.name().into(),
            Kind::Struct(..) => "struct".into(),
            Kind::Interface => "interface".into(),
        };
        Self { name, kind, ..Self::default() }
    }
}

impl Type {
    /// The elements, or 1 if it is not an array.
    pub fn count(&self) -> u32 {
        self.elements.max(1)
    }

    /// The object that each element is.
    pub fn object(&self) -> Option<Object> {
        if let Kind::Object(object) = self.kind { Some(object) } else { None }
    }

    /// The members, elements and bases that it holds, with each use counted. It saturates.
    pub fn items(&self) -> u32 {
        let inner = match &self.kind {
            Kind::Struct(members, base, interfaces) => {
                let types = members
                    .iter()
                    .map(|member| &member.ty)
                    .chain(base.as_deref())
                    .chain(interfaces);
                types.map(Self::items).fold(1, u32::saturating_add)
            }
            _ => 1,
        };
        self.count().saturating_mul(inner)
    }

    /// The words of its value, without padding. It saturates.
    pub fn words(&self) -> u32 {
        self.count().saturating_mul(match &self.kind {
            Kind::Numeric(numeric) => numeric.rows.saturating_mul(numeric.columns),
            Kind::Struct(members, ..) => {
                members.iter().fold(0, |sum, member| member.ty.words().saturating_add(sum))
            }
            Kind::Object(_) => 0,
            Kind::Interface => 4,
        })
    }
}
