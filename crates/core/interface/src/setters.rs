//! Methods that change one field and hand the struct on.
//!
//! These structs will gain fields, so other crates cannot write them as literals. They write
//! `Varying::system(value).with_register(Some(0))` in place of `Varying { register, ..base }`.

use crate::*;

macro_rules! setters {
    ($($owner:ident { $($method:ident($field:ident: $ty:ty),)* })*) => {$(
        #[doc(hidden)]
        impl $owner {$(
            #[inline]
            #[must_use]
            pub fn $method(mut self, $field: $ty) -> Self {
                self.$field = $field;
                self
            }
        )*}
    )*};
}

setters! {
    Placement {
        with_register(register: Register),
        with_sampler(sampler: Option<Register>),
        with_first_element(first_element: u32),
        with_count(count: Option<u32>),
        with_format(format: Option<TexelFormat>),
    }
    Descriptor {
        with_pushed_offset(pushed_offset: Option<u32>),
    }
    Remap {
        with_register(register: Register),
        with_count(count: u32),
        with_stage(stage: Option<Stage>),
        with_first_element(first_element: Option<u32>),
        with_pushed_offset(pushed_offset: Option<u32>),
    }
    StreamOutput {
        with_entries(entries: Vec<Capture>),
        with_strides(strides: Vec<u32>),
        with_rasterized_stream(rasterized_stream: u8),
    }
    Diagnostic {
        with_place(place: Option<SourcePlace>),
        with_notes(notes: Vec<Diagnostic>),
    }
    SourcePlace {
        with_file(file: String),
        with_line(line: u32),
        with_column(column: u32),
        with_columns(columns: std::ops::Range<u32>),
        with_before(before: String),
        with_after(after: String),
    }
    Layout {
        with_size(size: u32),
        with_members(members: Vec<Member>),
    }
    Member {
        with_name(name: Name),
        with_offset(offset: u32),
        with_size(size: u32),
        with_ty(ty: DataType),
        with_used(used: bool),
        with_default(default: Option<Vec<u32>>),
    }
    DataType {
        with_class(class: TypeClass),
        with_base(base: BaseType),
        with_name(name: Option<Name>),
        with_rows(rows: u32),
        with_columns(columns: u32),
        with_elements(elements: u32),
        with_members(members: Vec<Member>),
    }
    Interface {
        with_stage(stage: Stage),
        with_model(model: Model),
        with_outputs(outputs: Vec<Varying>),
        with_execution(execution: Execution),
        with_features(features: Features),
    }
    Resource {
        with_name(name: Name),
        with_register(register: Register),
        with_count(count: Option<u32>),
        with_kind(kind: ResourceKind),
        with_component(component: ComponentType),
        with_size(size: u32),
        with_comparison(comparison: bool),
        with_counter(counter: bool),
        with_globally_coherent(globally_coherent: bool),
        with_rasterizer_ordered(rasterizer_ordered: bool),
        with_heap(heap: bool),
        with_declared(declared: Declared),
        with_format(format: Option<TexelFormat>),
        with_layout(layout: Option<Layout>),
    }
    Declared {
        with_flavour(flavour: Flavour),
        with_lanes(lanes: u8),
        with_has_register(has_register: bool),
    }
    Varying {
        with_semantic(semantic: Name),
        with_index(index: u32),
        with_system_value(system_value: Option<SystemValue>),
        with_register(register: Option<u32>),
        with_mask(mask: u8),
        with_used(used: u8),
        with_component(component: ComponentType),
        with_min_precision(min_precision: Option<MinPrecision>),
        with_stream(stream: u8),
        with_interpolation(interpolation: Interpolation),
    }
}
