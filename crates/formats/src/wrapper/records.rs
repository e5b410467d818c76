//! Writes the records through which the runtime finds images, their entries and their properties.

use super::descriptor::Descriptor;
use super::elf::{ObjectPart, SectionId, SectionOffset};
use crate::abi::Abi;
use crate::image::Image;
use crate::layout::runtime::{
    BYTES_TYPE, DESCRIPTOR_VERSION, DescriptorHead, DescriptorRecord, FORMAT_COMPRESSED,
    FORMAT_UNSTATED, INTEGER_TYPE, ImageContents, ImageDescription, ImageHead, ImageIndexRecord,
    ImageRecordV8, ImageRecordV9, KIND_SYCL, OldEntryRecord, PointerRange, PropertyRecord,
    PropertySetRecord,
};
use crate::property::{PropertySet, Value};
use object::elf::{SHF_ALLOC, SHF_GNU_RETAIN, SHF_WRITE, SHT_PROGBITS};
use object::{LittleEndian as LE, Pod, U16, U64};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::mem::offset_of;
use std::ops::Range;

type Properties = [(Cow<'static, str>, Value)];

/// The strings that all images of a descriptor point at.
struct SharedStrings {
    target: SectionOffset,
    compile_options: SectionOffset,
    link_options: SectionOffset,
}

/// What the [`ImageContents`] of one image point at.
struct ImageParts {
    code: Range<SectionOffset>,
    entries: Range<SectionOffset>,
    property_sets: Range<SectionOffset>,
}

pub(super) struct RecordWriter<'o, 'a> {
    part: &'o mut ObjectPart<'a>,
    abi: Abi,
    /// All that holds pointers.
    records: SectionId,
    /// Strings and property values.
    constants: SectionId,
    /// The address and size of each image, for tools that extract them.
    index: SectionId,
    known_strings: FxHashMap<&'a str, SectionOffset>,
    known_properties: FxHashMap<&'a Properties, Range<SectionOffset>>,
}

impl<'o, 'a> RecordWriter<'o, 'a> {
    pub(super) fn new(part: &'o mut ObjectPart<'a>, abi: Abi) -> Self {
        Self {
            records: part.section(".data.rel.ro", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 16),
            constants: part.section(".rodata", SHT_PROGBITS, SHF_ALLOC, 1),
            index: part.section(
                ".tgtimg",
                SHT_PROGBITS,
                SHF_ALLOC | SHF_WRITE | SHF_GNU_RETAIN,
                16,
            ),
            part,
            abi,
            known_strings: FxHashMap::default(),
            known_properties: FxHashMap::default(),
        }
    }

    /// Adds a descriptor of at most 65,535 images.
    pub(super) fn add_descriptor(
        &mut self,
        descriptor: &Descriptor<'a>,
        code_section: SectionId,
    ) -> SectionOffset {
        let count = u16::try_from(descriptor.images.len()).expect("the caller cuts longer lists");
        let strings = SharedStrings {
            target: self.string(descriptor.target),
            compile_options: self.string(descriptor.compile_options),
            link_options: self.string(descriptor.link_options),
        };
        // The image records form one array, so what they point to must be written first.
        let parts: Vec<_> = descriptor
            .images
            .iter()
            .map(|image| self.image_parts(image, code_section))
            .collect();

        let images = self.position();
        for (image, parts) in descriptor.images.iter().zip(parts) {
            self.image_record(image, &strings, parts);
        }

        let head = DescriptorHead {
            version: U16::new(LE, DESCRIPTOR_VERSION),
            image_count: U16::new(LE, count),
            padding: [0; 4],
        };
        let record = self.append(&DescriptorRecord {
            head,
            ..DescriptorRecord::default()
        });
        self.part
            .point(record, offset_of!(DescriptorRecord, images), images);
        record
    }

    fn image_record(&mut self, image: &Image, strings: &SharedStrings, parts: ImageParts) {
        let format = if image.is_compressed() {
            FORMAT_COMPRESSED
        } else {
            FORMAT_UNSTATED
        };
        let head = ImageHead {
            version: U16::new(LE, self.abi.record_version()),
            offload_kind: KIND_SYCL,
            format,
            padding: [0; 4],
        };
        let description = ImageDescription {
            head,
            ..ImageDescription::default()
        };
        let record = match self.abi {
            Abi::V8 => self.append(&ImageRecordV8 {
                description,
                ..ImageRecordV8::default()
            }),
            Abi::V9 => self.append(&ImageRecordV9 {
                description,
                ..ImageRecordV9::default()
            }),
        };
        for (field, string) in [
            (offset_of!(ImageDescription, target), strings.target),
            (
                offset_of!(ImageDescription, compile_options),
                strings.compile_options,
            ),
            (
                offset_of!(ImageDescription, link_options),
                strings.link_options,
            ),
        ] {
            self.part.point(record, field, string);
        }

        let contents = record + self.abi.contents_offset();
        self.point_at_array(contents, offset_of!(ImageContents, code), parts.code);
        self.point_at_array(contents, offset_of!(ImageContents, entries), parts.entries);
        self.point_at_array(
            contents,
            offset_of!(ImageContents, property_sets),
            parts.property_sets,
        );
    }

    fn image_parts(&mut self, image: &'a Image, code_section: SectionId) -> ImageParts {
        let size = image.code.len() as u64;
        let code = self.part.append_borrowed(code_section, &image.code);
        let indexed = ImageIndexRecord {
            size: U64::new(LE, size),
            ..ImageIndexRecord::default()
        };
        let record = self.part.append_record(self.index, &indexed);
        self.part
            .point(record, offset_of!(ImageIndexRecord, code), code);
        ImageParts {
            code: code..code + size,
            entries: self.entries(&image.entries),
            property_sets: self.sets(&image.properties),
        }
    }

    fn entries(&mut self, names: &'a [String]) -> Range<SectionOffset> {
        let begin = self.position();
        for name in names {
            let name = self.string(name);
            let record = self.append(&OldEntryRecord::default());
            self.part
                .point(record, offset_of!(OldEntryRecord, name), name);
        }
        begin..self.position()
    }

    fn sets(&mut self, sets: &'a [PropertySet]) -> Range<SectionOffset> {
        let lists = Vec::from_iter(sets.iter().map(|set| self.properties(&set.properties)));
        let begin = self.position();
        for (set, list) in sets.iter().zip(lists) {
            let name = self.string(&set.name);
            let record = self.append(&PropertySetRecord::default());
            self.part
                .point(record, offset_of!(PropertySetRecord, name), name);
            if let Some(list) = list {
                self.point_at_array(record, offset_of!(PropertySetRecord, properties), list);
            }
        }
        begin..self.position()
    }

    /// `None` for an empty set, whose pointers are null.
    fn properties(&mut self, properties: &'a Properties) -> Option<Range<SectionOffset>> {
        if properties.is_empty() {
            return None;
        }
        if let Some(list) = self.known_properties.get(properties) {
            return Some(list.clone());
        }
        let begin = self.position();
        for (key, value) in properties {
            self.property(key, value);
        }
        let list = begin..self.position();
        self.known_properties.insert(properties, list.clone());
        Some(list)
    }

    fn property(&mut self, key: &'a str, value: &Value) {
        let name = self.string(key);
        let mut property = PropertyRecord::default();
        let mut array = None;
        match value {
            Value::Integer(number) => {
                property.kind.set(LE, INTEGER_TYPE);
                property.size.set(LE, u64::from(*number));
            }
            Value::Bytes { bits, data } => {
                property.kind.set(LE, BYTES_TYPE);
                property
                    .size
                    .set(LE, (size_of_val(bits) + data.len()) as u64);
                array = Some(self.part.append(self.constants, &bits.to_le_bytes()));
                self.part.append(self.constants, data);
                // The runtime reads the names of virtual function sets up to a NUL, which their
                // size does not include.
                self.part.append(self.constants, &[0]);
            }
        }
        let record = self.append(&property);
        self.part
            .point(record, offset_of!(PropertyRecord, name), name);
        if let Some(array) = array {
            self.part
                .point(record, offset_of!(PropertyRecord, value), array);
        }
    }

    fn string(&mut self, string: &'a str) -> SectionOffset {
        *self.known_strings.entry(string).or_insert_with(|| {
            let address = self.part.append(self.constants, string.as_bytes());
            self.part.append(self.constants, &[0]);
            address
        })
    }

    fn position(&self) -> SectionOffset {
        self.part.end(self.records)
    }

    fn append(&mut self, record: &impl Pod) -> SectionOffset {
        self.part.append_record(self.records, record)
    }

    /// Sets the [`PointerRange`] at this offset of `record`.
    fn point_at_array(&mut self, record: SectionOffset, field: usize, array: Range<SectionOffset>) {
        let range = record + field as u64;
        self.part
            .point(range, offset_of!(PointerRange, begin), array.start);
        self.part
            .point(range, offset_of!(PointerRange, end), array.end);
    }
}
