//! Names as small numbers.

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

/// A name or a piece of punctuation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(pub u32);

macro_rules! symbols {
    ($($name:ident $text:literal)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Order { $($name,)* }

        #[expect(dead_code, reason = "some words are only reserved")]
        impl Symbol {
            $(pub const $name: Self = Self(Order::$name as u32);)*
        }

        const KNOWN: &[&str] = &[$($text,)*];
    };
}

symbols! {
    NONE ""
    OPEN "(" CLOSE ")" OPEN_SQUARE "[" CLOSE_SQUARE "]" OPEN_CURLY "{" CLOSE_CURLY "}"
    COMMA "," SEMICOLON ";" COLON ":" COLONS "::" DOT "." QUESTION "?" HASH "#" PASTE "##"
    NOT "!" TILDE "~" INCREMENT "++" DECREMENT "--"
    STAR "*" SLASH "/" PERCENT "%" PLUS "+" MINUS "-" SHIFT_LEFT "<<" SHIFT_RIGHT ">>" AMPERSAND "&" CARET "^" BAR "|"
    LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!=" AND "&&" OR "||"
    ASSIGN "=" STAR_ASSIGN "*=" SLASH_ASSIGN "/=" PERCENT_ASSIGN "%=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-="
    SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>=" AMPERSAND_ASSIGN "&=" CARET_ASSIGN "^=" BAR_ASSIGN "|="

    // Keywords, which cannot be names.
    BREAK "break" CASE "case" CBUFFER "cbuffer" CLASS "class" COMPILE "compile" CONTINUE "continue"
    DEFAULT "default" DISCARD "discard" DO "do" ELSE "else" FALSE "false" FOR "for" FXGROUP "fxgroup" IF "if"
    INTERFACE "interface" NAMESPACE "namespace" NULL "NULL" PACKOFFSET "packoffset" REGISTER "register"
    RETURN "return" SAMPLER_STATE "sampler_state" STATEBLOCK_STATE "stateblock_state" STRUCT "struct"
    SWITCH "switch" TBUFFER "tbuffer" TECHNIQUE10 "technique10" TECHNIQUE11 "technique11" TRUE "true"
    TYPEDEF "typedef" UNSIGNED "unsigned" VOID "void" WHILE "while" ASM "asm" ASM_FRAGMENT "asm_fragment"
    COMPILE_FRAGMENT "compile_fragment"
    COLUMN_MAJOR "column_major" CONST "const" EXPORT "export" EXTERN "extern" GLOBALLY_COHERENT "globallycoherent"
    GROUPSHARED "groupshared" IN "in" INLINE "inline" INOUT "inout" LINE "line" LINEADJ "lineadj"
    NOINTERPOLATION "nointerpolation" OUT "out" POINT "point" ROW_MAJOR "row_major" SNORM "snorm" STATIC "static"
    TRIANGLE "triangle" TRIANGLEADJ "triangleadj" UNIFORM "uniform" UNORM "unorm" VOLATILE "volatile"
    AUTO "auto" CATCH "catch" CHAR "char" CONST_CAST "const_cast" DELETE "delete" DYNAMIC_CAST "dynamic_cast"
    ENUM "enum" EXPLICIT "explicit" FRIEND "friend" GOTO "goto" LONG "long" MUTABLE "mutable" NEW "new"
    OPERATOR "operator" PRIVATE "private" PROTECTED "protected" PUBLIC "public" REINTERPRET_CAST "reinterpret_cast"
    SHORT "short" SIGNED "signed" SIZEOF "sizeof" STATIC_CAST "static_cast" TEMPLATE "template" THIS "this"
    THROW "throw" TRY "try" TYPENAME "typename" UNION "union" USING "using" VIRTUAL "virtual"

    // Types whose names nothing else can take.
    VECTOR "vector" MATRIX "matrix" STRING "string" CAPITAL_STRING "String" VERTEX_SHADER "vertexshader" PIXEL_SHADER "pixelshader"

    // Words with a meaning in some places.
    CENTER "center" CENTROID "centroid" LINEAR "linear" NOPERSPECTIVE "noperspective" PRECISE "precise" SAMPLE "sample" SHARED "shared"
    SINGLE "single"
    DEFINED "defined" FILE_MACRO "__FILE__" LINE_MACRO "__LINE__"
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_keyword(self) -> bool {
        (Self::BREAK..=Self::VIRTUAL).contains(&self)
    }

    pub fn is_reserved(self) -> bool {
        (Self::VECTOR..=Self::PIXEL_SHADER).contains(&self)
            || matches!(self, Self::CENTROID | Self::LINEAR | Self::NOPERSPECTIVE | Self::SHARED)
    }
}

/// The text of each symbol.
#[derive(Default)]
pub(crate) struct Symbols {
    table: HashTable<(Symbol, u32, u32)>,
    /// The table with only the known symbols.
    known: HashTable<(Symbol, u32, u32)>,
    text: String,
    ends: Vec<u32>,
}

fn hash(text: &[u8]) -> u64 {
    static STATE: LazyLock<FixedState> =
        LazyLock::new(|| FixedState::with_seed(foldhash::fast::RandomState::default().hash_one(0)));
    let mut hasher = STATE.build_hasher();
    hasher.write(text);
    hasher.finish()
}

impl Symbols {
    /// Forgets all but the known symbols.
    pub fn reset(&mut self) {
        if self.known.is_empty() {
            self.table = HashTable::with_capacity(2 * KNOWN.len());
            self.ends = vec![0];
            for text in KNOWN {
                _ = self.intern(text);
            }
            self.known = self.table.clone();
        }
        self.table.clone_from(&self.known);
        self.ends.truncate(KNOWN.len() + 1);
        self.text.truncate(self.ends[KNOWN.len()] as usize);
    }

    #[inline]
    pub fn intern(&mut self, name: &str) -> Symbol {
        let code = hash(name.as_bytes());
        match self.find_hashed(code, name) {
            Some(known) => known,
            None => self.add(code, name),
        }
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.find_hashed(hash(name.as_bytes()), name)
    }

    #[inline]
    fn find_hashed(&self, code: u64, name: &str) -> Option<Symbol> {
        let pool = self.text.as_bytes();
        let is_name = |&(_, start, end): &(Symbol, u32, u32)| {
            &pool[start as usize..end as usize] == name.as_bytes()
        };
        self.table.find(code, is_name).map(|&(known, ..)| known)
    }

    fn add(&mut self, code: u64, name: &str) -> Symbol {
        let symbol = Symbol(self.len() as u32);
        let start = self.text.len() as u32;
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        let pool = self.text.as_bytes();
        let entry = (symbol, start, pool.len() as u32);
        self.table.insert_unique(code, entry, |&(_, start, end)| {
            hash(&pool[start as usize..end as usize])
        });
        symbol
    }

    pub fn len(&self) -> usize {
        self.ends.len() - 1
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.text[self.ends[symbol.index()] as usize..self.ends[symbol.index() + 1] as usize]
    }
}
