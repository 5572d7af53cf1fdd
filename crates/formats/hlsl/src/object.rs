//! The table of object types.

use dxshift_interface::{BaseType, Flavour, RegisterClass, ResourceKind, Topology};

/// What an object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read(ResourceKind),
    Write(ResourceKind),
    /// Written in the order of primitives.
    Ordered(ResourceKind),
    Append,
    Consume,
    Constants(Flavour),
    /// With the texture that Direct3D 9's intrinsics read through it, if its name states that.
    Sampler(Option<ResourceKind>),
    ComparisonSampler,
    Stream(Topology),
    InputPatch,
    OutputPatch,
    /// Direct3D 9's `texture`, which only a sampler's state names.
    AnyTexture,
    Text,
    /// A shader, a state object or a view, which only an effect has a use for.
    Effect,
}

#[derive(Debug)]
pub(crate) struct ObjectKind {
    pub name: &'static str,
    pub role: Role,
}

macro_rules! kinds {
    ($($name:literal $role:expr;)*) => {{
        use {ResourceKind::*, Role::*};
        &[$(ObjectKind { name: $name, role: $role },)*]
    }};
}

const KINDS: &[ObjectKind] = kinds! {
    "Texture2D"                             Read(Texture2D);
    "SamplerState"                          Role::Sampler(None);
    "sampler1D"                             Role::Sampler(Some(Texture1D));
    "sampler2D"                             Role::Sampler(Some(Texture2D));
    "sampler3D"                             Role::Sampler(Some(Texture3D));
    "samplerCUBE"                           Role::Sampler(Some(TextureCube));
    "SamplerComparisonState"                ComparisonSampler;
    "Texture1D"                             Read(Texture1D);
    "Texture1DArray"                        Read(Texture1DArray);
    "Texture2DArray"                        Read(Texture2DArray);
    "Texture2DMS"                           Read(Texture2DMs);
    "Texture2DMSArray"                      Read(Texture2DMsArray);
    "Texture3D"                             Read(Texture3D);
    "TextureCube"                           Read(TextureCube);
    "TextureCubeArray"                      Read(TextureCubeArray);
    "Buffer"                                Read(TypedBuffer);
    "ByteAddressBuffer"                     Read(RawBuffer);
    "StructuredBuffer"                      Read(StructuredBuffer);
    "RWTexture1D"                           Write(Texture1D);
    "RWTexture1DArray"                      Write(Texture1DArray);
    "RWTexture2D"                           Write(Texture2D);
    "RWTexture2DArray"                      Write(Texture2DArray);
    "RWTexture3D"                           Write(Texture3D);
    "RWBuffer"                              Write(TypedBuffer);
    "RWByteAddressBuffer"                   Write(RawBuffer);
    "RWStructuredBuffer"                    Write(StructuredBuffer);
    "RasterizerOrderedTexture1D"            Ordered(Texture1D);
    "RasterizerOrderedTexture1DArray"       Ordered(Texture1DArray);
    "RasterizerOrderedTexture2D"            Ordered(Texture2D);
    "RasterizerOrderedTexture2DArray"       Ordered(Texture2DArray);
    "RasterizerOrderedTexture3D"            Ordered(Texture3D);
    "RasterizerOrderedBuffer"               Ordered(TypedBuffer);
    "RasterizerOrderedByteAddressBuffer"    Ordered(RawBuffer);
    "RasterizerOrderedStructuredBuffer"     Ordered(StructuredBuffer);
    "AppendStructuredBuffer"                Append;
    "ConsumeStructuredBuffer"               Consume;
    "ConstantBuffer"                        Constants(Flavour::Plain);
    "TextureBuffer"                         Constants(Flavour::TextureBuffer);
    "PointStream"                           Stream(Topology::PointList);
    "LineStream"                            Stream(Topology::LineStrip);
    "TriangleStream"                        Stream(Topology::TriangleStrip);
    "InputPatch"                            InputPatch;
    "OutputPatch"                           OutputPatch;
    "texture"                               AnyTexture;
    "string"                                Text;
    "PixelShader"                           Effect;
    "VertexShader"                          Effect;
    "GeometryShader"                        Effect;
    "HullShader"                            Effect;
    "DomainShader"                          Effect;
    "ComputeShader"                         Effect;
    "BlendState"                            Effect;
    "DepthStencilState"                     Effect;
    "RasterizerState"                       Effect;
    "RenderTargetView"                      Effect;
    "DepthStencilView"                      Effect;
    "stateblock"                            Effect;
    "pixelfragment"                         Effect;
    "vertexfragment"                        Effect;
};

/// Direct3D 9's spellings.
const ALIASES: [(&str, &str); 5] = [
    ("sampler", "SamplerState"),
    ("texture1D", "Texture1D"),
    ("texture2D", "Texture2D"),
    ("texture3D", "Texture3D"),
    ("textureCUBE", "TextureCube"),
];

impl ObjectKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = ALIASES.iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1);
        KINDS.iter().find(|kind| kind.name == name)
    }

    /// The types whose names may have any letter case.
    pub fn named_in_any_case(name: &str) -> Option<&'static Self> {
        let names = ["texture", "string", "PixelShader", "VertexShader"];
        Self::named(names.iter().find(|known| known.eq_ignore_ascii_case(name))?)
    }

    /// What it is to the pipeline, if it takes a register.
    pub fn resource(&self) -> Option<(ResourceKind, RegisterClass)> {
        Some(match self.role {
            Role::Read(kind) => (kind, RegisterClass::ShaderResource),
            Role::Write(kind) | Role::Ordered(kind) => (kind, RegisterClass::UnorderedAccess),
            Role::Append | Role::Consume => {
                (ResourceKind::StructuredBuffer, RegisterClass::UnorderedAccess)
            }
            Role::Constants(Flavour::Plain) => {
                (ResourceKind::ConstantBuffer, RegisterClass::ConstantBuffer)
            }
            Role::Constants(_) => (ResourceKind::TypedBuffer, RegisterClass::ShaderResource),
            Role::Sampler(_) | Role::ComparisonSampler => {
                (ResourceKind::Sampler, RegisterClass::Sampler)
            }
            _ => return None,
        })
    }

    /// The kind of a texture or buffer.
    pub fn view(&self) -> Option<ResourceKind> {
        if let Role::Read(kind) | Role::Write(kind) | Role::Ordered(kind) = self.role {
            Some(kind)
        } else {
            None
        }
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.role, Role::Write(_) | Role::Ordered(_))
    }

    pub fn is_patch(&self) -> bool {
        matches!(self.role, Role::InputPatch | Role::OutputPatch)
    }

    /// Whether `<ELEMENT>` follows its name: `None` if it cannot, and else whether it must.
    pub fn needs_element(&self) -> Option<bool> {
        match (self.role, self.view()) {
            (_, Some(ResourceKind::RawBuffer)) => None,
            (Role::Read(kind), _) => {
                Some(kind == ResourceKind::StructuredBuffer || kind.is_multisampled())
            }
            (
                Role::Sampler(_)
                | Role::ComparisonSampler
                | Role::AnyTexture
                | Role::Text
                | Role::Effect,
                _,
            ) => None,
            _ => Some(true),
        }
    }

    /// What reflection calls it.
    pub fn base_type(&self) -> BaseType {
        match self.role {
            Role::ComparisonSampler | Role::Sampler(None) => BaseType::Sampler,
            _ => BaseType::from_name(self.name).unwrap_or(BaseType::Texture),
        }
    }
}
