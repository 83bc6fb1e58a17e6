//! A plain field has the same name and type in a stored struct and in its message. It is written once, in the struct.

/// Declares a struct that is stored as JSON. A field that is marked `plain`, in place of `pub`, may be missing there.
///
/// It also declares a macro, by which `api` makes the struct from its message or the message from the struct:
/// `name!(from => To, { the other fields })`. So a field that only one of the two has fails the build.
macro_rules! with_plain_fields {
    (
        $(#[$doc:meta])*
        pub struct $Name:ident { $($(#[$about:meta])* $(plain $plain:ident)? $(pub $other:ident)?: $Type:ty,)* }
        pub macro $convert:ident;
    ) => {
        $(#[$doc])*
        pub struct $Name {
            $($(#[$about])* $(#[serde(default)] pub $plain)? $(pub $other)?: $Type,)*
        }

        macro_rules! $convert {
            ($from:ident => $To:ty, $others:tt) => {
                $crate::values::plain::moving!([$($($plain)?)*] $from => $To, $others)
            };
        }
        pub(crate) use $convert;
    };
}
pub(super) use with_plain_fields;

macro_rules! moving {
    ([$($plain:ident)*] $from:ident => $To:ty, { $($others:tt)* }) => {{
        type To = $To;
        To { $($plain: $from.$plain,)* $($others)* }
    }};
}
pub(crate) use moving;
