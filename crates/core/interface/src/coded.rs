//! Enums that are rows of a table.

/// Declares an enum from rows of `Variant = code, "name";`, with conversions in every direction.
///
/// The code is the number that files store. The name is what listings print and serde uses.
///
/// No rule may lean on the order of the rows, so it derives none. An enum of the public API adds
/// `Ord` itself, to serve as a key.
#[doc(hidden)]
#[macro_export]
macro_rules! coded_enum {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$row_meta:meta])* $variant:ident = $code:literal, $text:literal;)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $visibility enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$row_meta])* $variant = $code,)*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// The variant that files store as `code`.
            #[inline]
            pub fn from_code(code: u32) -> Option<Self> {
                const fn search(code: u32) -> Option<$name> {
                    match code {
                        $($code => Some($name::$variant),)*
                        _ => None,
                    }
                }
                // A table spares the decoders a branch that they could not predict.
                const SMALL: &[Option<$name>; 256] = &{
                    let mut table = [None; 256];
                    let mut code = 0;
                    while code < table.len() {
                        table[code] = search(code as u32);
                        code += 1;
                    }
                    table
                };
                SMALL.get(code as usize).map_or_else(|| search(code), |small| *small)
            }

            /// The variant with this name, in any letter case.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name().eq_ignore_ascii_case(name))
            }

            /// The name in listings and reports.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                Self::from_name(name).ok_or_else(|| $crate::Error::unknown_name(name, &[$($text,)*]))
            }
        }

        $crate::serde_as_text!($name);
    };
}

/// Implements serde's traits through `Display` and `FromStr`.
#[doc(hidden)]
#[macro_export]
macro_rules! serde_as_text {
    ($name:ident) => {
        impl $crate::__serde::Serialize for $name {
            fn serialize<S: $crate::__serde::Serializer>(
                &self,
                to: S,
            ) -> ::std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> $crate::__serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::__serde::Deserializer<'de>>(
                from: D,
            ) -> ::std::result::Result<Self, D::Error> {
                let text = <$crate::Name as $crate::__serde::Deserialize>::deserialize(from)?;
                text.parse().map_err($crate::__serde::de::Error::custom)
            }
        }
    };
}
