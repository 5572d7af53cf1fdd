//! The numbers of LLVM 3.7's bitcode format, under the names that "LLVM Bitcode File Format" gives
//! them.
#![allow(missing_docs)]

/// The first four bytes.
pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";
/// The characters of the six-bit encoding.
pub const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// What an abbreviation id introduces.
pub mod entry {
    pub const END_BLOCK: u32 = 0;
    pub const ENTER_BLOCK: u32 = 1;
    pub const DEFINE_ABBREVIATION: u32 = 2;
    pub const UNABBREVIATED: u32 = 3;
    pub const FIRST_ABBREVIATION: u32 = 4;
}

/// The kinds of an abbreviation's operand that is not a literal.
pub mod encoding {
    pub const FIXED: u64 = 1;
    pub const VARIABLE: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

/// The record of the `INFO` block that names the block which the next abbreviations are for.
pub const SET_BLOCK: u32 = 1;

/// The bits that say that a record states its type. Otherwise it states a pointer to that type.
pub mod explicit_type {
    pub const GLOBAL: u64 = 1 << 1;
    pub const ALLOCA: u64 = 1 << 6;
    pub const CALL: u64 = 1 << 15;
}

/// Block ids.
pub mod block {
    pub const INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTES: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const SYMBOLS: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const USE_ORDERS: u32 = 18;
}

/// Records of the module block.
pub mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const GLOBAL: u32 = 7;
    pub const FUNCTION: u32 = 8;
}

/// Records of the two attribute blocks.
pub mod attribute {
    pub const LIST: u32 = 2;
    pub const GROUP: u32 = 3;

    // What follows in a group.
    pub const FLAG: u64 = 0;
    pub const NUMBER: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;

    // The codes of flags and numbers.
    pub const ALIGN: u32 = 1;
    pub const NO_DUPLICATE: u32 = 12;
    pub const NO_RETURN: u32 = 17;
    pub const NO_UNWIND: u32 = 18;
    pub const READ_NONE: u32 = 20;
    pub const READ_ONLY: u32 = 21;
}

/// Records of the type block.
pub mod types {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const DOUBLE_PAIR: u32 = 15;
    pub const LABEL: u32 = 5;
    pub const OPAQUE: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const METADATA: u32 = 16;
    pub const STRUCT: u32 = 18;
    pub const STRUCT_NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
}

/// Records of a constants block.
pub mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const NULL: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const C_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const GEP: u32 = 12;
    pub const SELECT: u32 = 13;
    pub const COMPARE: u32 = 17;
    pub const IN_BOUNDS_GEP: u32 = 20;
    pub const DATA: u32 = 22;
}

/// Records of a metadata or attachment block.
pub mod metadata {
    pub const STRING: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const NODE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_NODE: u32 = 5;
    pub const KIND: u32 = 6;
    pub const NAMED_NODE: u32 = 10;
    pub const ATTACHMENT: u32 = 11;
}

/// Records of a symbol table.
pub mod symbol {
    pub const VALUE: u32 = 1;
    pub const BLOCK: u32 = 2;
}

/// Records of a function block.
pub mod function {
    pub const DECLARE_BLOCKS: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const DEBUG_LOCATION_AGAIN: u32 = 33;
    pub const CALL: u32 = 34;
    pub const DEBUG_LOCATION: u32 = 35;
    pub const ATOMIC: u32 = 38;
    pub const GEP: u32 = 43;
    pub const STORE: u32 = 44;
    pub const COMPARE_EXCHANGE: u32 = 46;
}
