//! The operators between two values.

use crate::symbol::Symbol;

macro_rules! operators {
    ($($name:ident $symbol:ident $precedence:literal $(, $assigning:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Operator {
            $($name,)*
        }

        impl Operator {
            #[inline]
            pub fn of(symbol: Symbol) -> Option<Self> {
                match symbol {
                    $(Symbol::$symbol => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The operator in `+=` and its kin.
            #[inline]
            pub fn of_assignment(symbol: Symbol) -> Option<Self> {
                match symbol {
                    $($(Symbol::$assigning => Some(Self::$name),)?)*
                    _ => None,
                }
            }

            /// A higher one binds more tightly.
            #[inline]
            pub fn precedence(self) -> u8 {
                match self {
                    $(Self::$name => $precedence,)*
                }
            }
        }
    };
}

operators! {
    Multiply     STAR          10, STAR_ASSIGN;
    Divide       SLASH         10, SLASH_ASSIGN;
    Remainder    PERCENT       10, PERCENT_ASSIGN;
    Add          PLUS           9, PLUS_ASSIGN;
    Subtract     MINUS          9, MINUS_ASSIGN;
    ShiftLeft    SHIFT_LEFT     8, SHIFT_LEFT_ASSIGN;
    ShiftRight   SHIFT_RIGHT    8, SHIFT_RIGHT_ASSIGN;
    Less         LESS           7;
    Greater      GREATER        7;
    LessEqual    LESS_EQUAL     7;
    GreaterEqual GREATER_EQUAL  7;
    Equal        EQUAL          6;
    NotEqual     NOT_EQUAL      6;
    And          AMPERSAND      5, AMPERSAND_ASSIGN;
    Xor          CARET          4, CARET_ASSIGN;
    Or           BAR            3, BAR_ASSIGN;
    LogicalAnd   AND            2;
    LogicalOr    OR             1;
}

impl Operator {
    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn is_bitwise(self) -> bool {
        self.is_shift() || matches!(self, Self::And | Self::Xor | Self::Or)
    }

    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual)
    }
}
