//! The binary records of each format, with a name for each field.
//!
//! All numbers are little-endian. The field types are those of the `object` crate, which have an
//! alignment of 1, because device code often lies at an odd offset of its file. Where C would pad a
//! struct, the record has a field for the padding.

pub mod bundle;
pub mod nvidia;
pub mod offload_binary;
pub mod runtime;
pub mod span;
pub mod syclbin;

/// Lets `object::pod` cast between records and bytes, and checks the size of each.
macro_rules! plain_data {
    ($($record:ty = $size:literal,)*) => {$(
        const _: () = assert!(size_of::<$record>() == $size && align_of::<$record>() == 1);

        // SAFETY: `Pod` asks for a `repr(C)` type that has no padding and no invalid bit pattern.
        // Each record below is `repr(C)`, and has only bytes, `object`'s integers and other such
        // records in it. With an alignment of 1, as asserted above, there is no room for padding.
        #[allow(unsafe_code)]
        unsafe impl object::Pod for $record {}
    )*};
}

plain_data! {
    nvidia::AttributeHeader = 4,
    nvidia::FatbinHeader = 16,
    nvidia::PartHeader = 64,
    span::Span = 16,

    bundle::BundleHeader = 32,
    bundle::PartHeader = 24,
    bundle::CompressedHeader = 8,
    bundle::CompressedHeaderV2 = 24,
    bundle::CompressedHeaderV3 = 32,

    offload_binary::BinaryHeader = 32,
    offload_binary::EntryHeader = 40,
    offload_binary::StringPairV1 = 16,
    offload_binary::StringPairV2 = 24,

    runtime::PointerRange = 16,
    runtime::DescriptorHead = 8,
    runtime::DescriptorRecord = 32,
    runtime::ImageHead = 8,
    runtime::ImageDescription = 32,
    runtime::ImageContents = 48,
    runtime::ImageRecordV8 = 96,
    runtime::ImageRecordV9 = 80,
    runtime::OldEntryRecord = 32,
    runtime::NewEntryHead = 16,
    runtime::NewEntryRecord = 56,
    runtime::PropertySetRecord = 24,
    runtime::PropertyRecord = 32,
    runtime::ImageIndexRecord = 16,

    syclbin::BodyHeader = 56,
    syclbin::BinaryIndexes = 8,
    syclbin::ModuleHeader = 32,
    syclbin::CodeHeader = 32,
    syclbin::CodePrefix = 8,
}
