//! A plain field has the same name and type in a stored struct and in its message. It is written once, in the struct.

/// Declares a struct that is stored as JSON. A field that is marked `plain`, in place of `pub`, may be missing there.
///
/// It also declares a macro, which makes the struct from its message or the message from the struct:
/// `name!(from => To, { the other fields })`. So a field that only one of the two has fails the build.
#[macro_export]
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
                $crate::move_plain_fields!([$($($plain)?)*] $from => $To, $others)
            };
        }
        pub(crate) use $convert;
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! move_plain_fields {
    ([$($plain:ident)*] $from:ident => $To:ty, { $($others:tt)* }) => {{
        type To = $To;
        To { $($plain: $from.$plain,)* $($others)* }
    }};
}
