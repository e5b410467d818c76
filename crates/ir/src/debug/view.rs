//! The macros that turn the list of records into views and schemas.

/// The method that reads one field.
macro_rules! getter {
    ($record:ident, $field:ident: Number) => {
        getter!($record, $field, number -> u64, std::convert::identity);
    };
    ($record:ident, $field:ident: Size) => {
        getter!($record, $field: Number);
    };
    ($record:ident, $field:ident: Flags) => {
        getter!($record, $field, number -> DebugFlags, DebugFlags::from_bits_retain);
    };
    ($record:ident, $field:ident: SpFlags) => {
        getter!($record, $field, number -> SubprogramFlags, SubprogramFlags::from_bits_retain);
    };
    ($record:ident, $field:ident: Node) => {
        getter!($record, $field, node -> Option<NodeId>, std::convert::identity);
    };
    ($record:ident, $field:ident: RequiredNode) => {
        getter!($record, $field: Node);
    };
    ($record:ident, $field:ident, $read:ident -> $type:ty, $convert:path) => {
        #[doc = concat!("The field `", stringify!($field), "`.")]
        #[inline]
        pub fn $field(self) -> $type {
            $convert(self.0.$read(position::$record::$field as usize))
        }
    };
}

/// Takes entries of the form `Name = code { field: Kind, ... }`, each followed by any calls that
/// refine its `Schema`.
macro_rules! records {
    ($(
        $(#[$doc:meta])*
        $record:ident = $code:literal { $($field:ident: $kind:ident),* $(,)? }
        $(.$refine:ident($argument:expr))*
    )*) => {
        /// A view of any debug record.
        #[derive(Clone, Copy)]
        pub enum Record<'a> {
            $($(#[$doc])* $record($record<'a>),)*
        }

        impl<'a> Record<'a> {
            /// The view of a node, if it is a debug record.
            pub fn at(scope: Scope<'a>, node: impl Into<Option<NodeId>>) -> Option<Self> {
                let (code, fields) = Fields::at(scope, node.into()?)?;
                match code {
                    $($code => Some(Self::$record($record(fields))),)*
                    _ => None,
                }
            }
        }

        impl Schema {
            /// The schema of the records that have this code in bitcode, if it is known.
            #[inline]
            pub fn of(code: u32) -> Option<Self> {
                match code {
                    $($code => Some($record::SCHEMA),)*
                    _ => None,
                }
            }
        }

        /// Where each field is in its record, for code that goes through all of them.
        #[allow(missing_docs, non_camel_case_types)]
        pub mod position {
            $(pub enum $record { $($field),* })*
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy)]
            pub struct $record<'a>(Fields<'a>);

            impl<'a> $record<'a> {
                /// The record's code in bitcode.
                pub const CODE: u32 = $code;
                const SCHEMA: Schema = Schema::new(&[$(Kind::$kind),*])$(.$refine($argument))*;

                /// The view of a node, if it is a record of this sort.
                #[inline]
                pub fn at(scope: Scope<'a>, node: impl Into<Option<NodeId>>) -> Option<Self> {
                    match Fields::at(scope, node.into()?)? {
                        (Self::CODE, fields) => Some(Self(fields)),
                        _ => None,
                    }
                }

                $(getter!($record, $field: $kind);)*
            }
        )*
    };
}

pub(super) use {getter, records};
