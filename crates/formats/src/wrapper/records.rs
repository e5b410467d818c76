//! The records through which the runtime finds images, their entries and their properties.

use super::Descriptor;
use super::elf::{Address, Part, SectionId};
use crate::abi::Abi;
use crate::image::Image;
use crate::property::{BYTES_TYPE, INTEGER_TYPE, PropertySet, Value};
use object::elf::{SHF_ALLOC, SHF_GNU_RETAIN, SHF_WRITE, SHT_PROGBITS};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub(crate) const DESCRIPTOR_SIZE: u64 = 32;
pub(crate) const DESCRIPTOR_VERSION: u16 = 1;
pub(crate) const KIND_SYCL: u8 = 4;
pub(crate) const FORMAT_COMPRESSED: u8 = 4;
/// The runtime tells the format by the code's first bytes.
const FORMAT_UNSTATED: u8 = 0;

type Properties = [(Cow<'static, str>, Value)];

/// A begin and an end pointer.
type Range = [Option<Address>; 2];
const NULL_RANGE: Range = [None; 2];

pub(super) struct Records<'o, 'a> {
    part: &'o mut Part<'a>,
    abi: Abi,
    /// All that holds pointers.
    records: SectionId,
    /// Strings and property values.
    constants: SectionId,
    /// The address and size of each image, for tools that extract them.
    index: SectionId,
    known_strings: FxHashMap<&'a str, Address>,
    known_properties: FxHashMap<&'a Properties, Range>,
}

impl<'o, 'a> Records<'o, 'a> {
    pub(super) fn new(part: &'o mut Part<'a>, abi: Abi) -> Self {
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
    ) -> Address {
        let count = u16::try_from(descriptor.images.len()).expect("the caller cuts longer lists");
        let strings = [
            descriptor.target,
            descriptor.compile_options,
            descriptor.link_options,
        ];
        let strings = strings.map(|string| Some(self.string(string)));
        // The image records form one array, so what they point to must be written first.
        let parts: Vec<_> = descriptor
            .images
            .iter()
            .map(|image| self.image_parts(image, code_section))
            .collect();

        let images = self.position();
        for (image, [code, entries, sets]) in descriptor.images.iter().zip(parts) {
            let format = if image.is_compressed() {
                FORMAT_COMPRESSED
            } else {
                FORMAT_UNSTATED
            };
            self.word(
                u64::from(self.abi.record_version())
                    | u64::from(KIND_SYCL) << 16
                    | u64::from(format) << 24,
            );
            self.pointers(&strings);
            if self.abi == Abi::V8 {
                let manifest = NULL_RANGE;
                self.pointers(&manifest);
            }
            self.pointers([code, entries, sets].as_flattened());
        }

        let address = self.position();
        self.word(u64::from(DESCRIPTOR_VERSION) | u64::from(count) << 16);
        self.pointers(&[Some(images)]);
        let host_entries = NULL_RANGE;
        self.pointers(&host_entries);
        address
    }

    fn image_parts(&mut self, image: &'a Image, code_section: SectionId) -> [Range; 3] {
        let size = image.code.len() as u64;
        let code = self.part.append_borrowed(code_section, &image.code);
        self.part.append_pointer(self.index, Some(code));
        self.part.append(self.index, &size.to_le_bytes());
        [
            [Some(code), Some(code + size)],
            self.entries(&image.entries),
            self.sets(&image.properties),
        ]
    }

    fn entries(&mut self, names: &'a [String]) -> Range {
        let begin = self.position();
        for name in names {
            // A SYCL entry has no address, size or flags.
            let name = self.string(name);
            self.pointers(&[None, Some(name)]);
            self.part.append(self.records, &[0; 16]);
        }
        [Some(begin), Some(self.position())]
    }

    fn sets(&mut self, sets: &'a [PropertySet]) -> Range {
        let lists: Vec<_> = sets
            .iter()
            .map(|set| self.properties(&set.properties))
            .collect();
        let begin = self.position();
        for (set, [first, end]) in sets.iter().zip(lists) {
            let name = self.string(&set.name);
            self.pointers(&[Some(name), first, end]);
        }
        [Some(begin), Some(self.position())]
    }

    fn properties(&mut self, properties: &'a Properties) -> Range {
        if properties.is_empty() {
            return NULL_RANGE;
        }
        if let Some(&range) = self.known_properties.get(properties) {
            return range;
        }
        let begin = self.position();
        for (key, value) in properties {
            self.property(key, value);
        }
        let range = [Some(begin), Some(self.position())];
        self.known_properties.insert(properties, range);
        range
    }

    fn property(&mut self, key: &'a str, value: &Value) {
        let key = self.string(key);
        let (address, kind, size) = match value {
            // The size field holds the number itself.
            Value::Integer(number) => (None, INTEGER_TYPE, u64::from(*number)),
            Value::Bytes { bits, data } => {
                let address = self.part.append(self.constants, &bits.to_le_bytes());
                self.part.append(self.constants, data);
                // The runtime reads the names of virtual function sets up to a NUL, which their
                // size does not include.
                self.part.append(self.constants, &[0]);
                (
                    Some(address),
                    BYTES_TYPE,
                    (size_of_val(bits) + data.len()) as u64,
                )
            }
        };
        self.pointers(&[Some(key), address]);
        self.word(kind.into());
        self.word(size);
    }

    fn string(&mut self, string: &'a str) -> Address {
        *self.known_strings.entry(string).or_insert_with(|| {
            let address = self.part.append(self.constants, string.as_bytes());
            self.part.append(self.constants, &[0]);
            address
        })
    }

    fn position(&self) -> Address {
        self.part.end(self.records)
    }

    fn word(&mut self, word: u64) {
        self.part.append(self.records, &word.to_le_bytes());
    }

    fn pointers(&mut self, targets: &[Option<Address>]) {
        for &target in targets {
            self.part.append_pointer(self.records, target);
        }
    }
}
