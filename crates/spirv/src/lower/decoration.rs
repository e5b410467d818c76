//! Decorations that the front end spells out, in metadata or in annotations.

use spirv::{Decoration, Op};
use syclink_ir::{self as ir, Body, Flags, InstructionId, NodeId};

use super::lowering::Lowering;
use crate::builder::{Operands, Val, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::Word;
use crate::words::string_words;

/// The attachment with the cache controls of an access, as DPC++ 2026 writes them.
pub(super) const CACHE_HINTS: &str = "spirv.DecorationCacheControlINTEL";

impl Lowering<'_, '_> {
    /// Applies an alignment and a `!spirv.Decorations` list. An id may have only one alignment, so
    /// the larger is kept.
    pub(super) fn decorate_address(
        &mut self,
        target: Word,
        alignment: Option<u64>,
        list: Option<NodeId>,
    ) -> Result<()> {
        let mut alignment = alignment.and_then(|bytes| u32::try_from(bytes).ok());
        let scope = self.scope;
        for &entry in scope.tuple(list) {
            let (&kind, rest) = scope.tuple(entry).split_first().ok_or_else(ill_formed)?;
            let number = |node| Ok(scope.node_integer(node).ok_or_else(ill_formed)? as u32);
            let mut operands = Operands::new();
            for &operand in rest {
                match scope.node_text(operand) {
                    Some(text) => operands.extend(string_words(text).map(Word::from)),
                    None => operands.push(Word::Literal(number(operand)?)),
                }
            }
            let kind = number(kind)?;
            if kind == Decoration::Alignment as u32
                && let [Word::Literal(bytes)] = *operands
            {
                alignment = alignment.max(Some(bytes));
            } else {
                self.decorate_by_number(target, kind, &operands)?;
            }
        }
        if let Some(bytes) = alignment {
            self.out
                .decorate(target, Decoration::Alignment, &words![bytes]);
        }
        Ok(())
    }

    fn decorate_by_number(&mut self, target: Word, kind: u32, operands: &[Word]) -> Result<()> {
        /// Host access, initialisation mode and register placement, as numbered in the preview that
        /// DPC++ uses.
        const DEVICE_GLOBAL: std::ops::RangeInclusive<u32> = 6147..=6149;
        match Decoration::from_u32(kind) {
            _ if DEVICE_GLOBAL.contains(&kind) => self.out.need(Feature::VariableDecorations),
            Some(Decoration::CacheControlLoadINTEL | Decoration::CacheControlStoreINTEL)
                if operands.len() == 2 =>
            {
                self.out.need(Feature::CacheControls);
            }
            // Code that was read from SPIR-V repeats here what its flags, attributes and linkage
            // say.
            Some(
                Decoration::NoSignedWrap
                | Decoration::NoUnsignedWrap
                | Decoration::FPFastMathMode
                | Decoration::Constant
                | Decoration::LinkageAttributes
                | Decoration::MaxByteOffset
                | Decoration::BuiltIn,
            ) => return Ok(()),
            Some(Decoration::UserSemantic) => self.out.need(Feature::Version1_4),
            Some(
                Decoration::Alignment
                | Decoration::Restrict
                | Decoration::Volatile
                | Decoration::FuncParamAttr
                | Decoration::FPRoundingMode
                | Decoration::SaturatedConversion,
            ) => {}
            _ => return Err(unsupported(format!("decoration {kind}"))),
        }
        self.out.decorate_by_number(target, kind, operands);
        Ok(())
    }

    /// Applies an annotation such as `{6442:"0,1"}{44:"16"}` to a pointer. Other text means nothing
    /// to a device.
    pub(super) fn annotate(&mut self, pointer: Val, text: &[u8]) -> Result<Val> {
        let Some(list) = text.strip_prefix(b"{") else {
            return Ok(pointer);
        };
        let annotated = self.copy_of_pointer(pointer)?;
        let unknown = || unsupported(format!("the annotation {}", text.escape_ascii()));
        for entry in str::from_utf8(list).map_err(|_| unknown())?.split('{') {
            let mut numbers = Operands::new();
            for text in entry.split([':', ',', '"', '}']) {
                if !text.is_empty() {
                    numbers.push(Word::Literal(text.parse().map_err(|_| unknown())?));
                }
            }
            let [Word::Literal(kind), ref operands @ ..] = *numbers else {
                return Err(unknown());
            };
            self.decorate_by_number(annotated.id, kind, operands)?;
        }
        Ok(annotated)
    }

    /// Runs `translate` for an instruction whose pointer is to have cache controls. Each entry of
    /// `hints` has the decoration, the cache's level, the control, and the position of the pointer
    /// among the operands.
    pub(super) fn with_cache_hints(
        &mut self,
        body: &Body<'_>,
        id: InstructionId,
        hints: NodeId,
        translate: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let unknown = || unsupported("cache controls of an unknown form");
        let mut entries = Vec::new();
        for &entry in self.scope.tuple(hints) {
            let numbers = Vec::from_iter(self.numbers(entry.ok_or_else(unknown)?));
            entries.push(<[u32; 4]>::try_from(numbers).map_err(|_| unknown())?);
        }
        let &[.., position] = entries.first().ok_or_else(unknown)?;
        let pointer = match (body.instructions[id].op, position) {
            (ir::Op::Load { pointer, .. }, 0) | (ir::Op::Store { pointer, .. }, 1) => pointer,
            (ir::Op::Call(call), _) if !self.passes_metadata(call) => {
                let arguments = &body.operands[call.arguments];
                *arguments.get(position as usize).ok_or_else(unknown)?
            }
            _ => return Err(unknown()),
        };
        let original = self.value(pointer)?;
        let earlier = self.translated(pointer);
        let copy = self.copy_of_pointer(original)?;
        for [kind, level, control, own_position] in entries {
            if own_position != position {
                return Err(unknown());
            }
            self.decorate_by_number(copy.id, kind, &words![level, control])?;
        }
        self.bind(pointer, copy);
        translate(self)?;
        match earlier {
            Some(value) => self.bind(pointer, value),
            None => self.unbind(pointer),
        }
        Ok(())
    }

    /// A decoration would apply to every use of a pointer, so it goes on a new one.
    fn copy_of_pointer(&mut self, pointer: Val) -> Result<Val> {
        self.pointer_parts(pointer.ty)?;
        let start = self.out.u32(0);
        Ok(self.out.op(
            Op::InBoundsPtrAccessChain,
            pointer.ty,
            &words![pointer, start],
        ))
    }

    pub(super) fn fast_math(&mut self, result: Val, flags: Flags) {
        use spirv::FPFastMathMode as Mode;
        let when = |flag, mode| {
            if flags.contains(flag) {
                mode
            } else {
                Mode::NONE
            }
        };
        let mut mode = when(Flags::FAST, Mode::FAST);
        if mode.is_empty() {
            mode = when(Flags::NO_NANS, Mode::NOT_NAN)
                | when(Flags::NO_INFINITIES, Mode::NOT_INF)
                | when(Flags::NO_SIGNED_ZEROS, Mode::NSZ)
                | when(Flags::ALLOW_RECIPROCAL, Mode::ALLOW_RECIP);
            let extended = when(Flags::ALLOW_CONTRACT, Mode::ALLOW_CONTRACT)
                | when(Flags::ALLOW_REASSOCIATION, Mode::ALLOW_REASSOC);
            if !extended.is_empty() && self.use_if_allowed(Feature::FastMathMode) {
                mode |= extended;
            }
        }
        if !mode.is_empty() {
            self.out
                .decorate(result, Decoration::FPFastMathMode, &words![mode.bits()]);
        }
    }

    pub(super) fn no_wrap(&mut self, result: Val, flags: Flags) {
        let kinds = [
            (Flags::NO_SIGNED_WRAP, Decoration::NoSignedWrap),
            (Flags::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap),
        ];
        for (flag, decoration) in kinds {
            if !flags.contains(flag) {
                continue;
            }
            if self.use_if_allowed(Feature::NoWrap) || self.use_if_allowed(Feature::Version1_4) {
                self.out.decorate(result, decoration, &[]);
            }
        }
    }

    /// States how many units in the last place a result may be off.
    pub(super) fn max_error(&mut self, result: Val, ulps: f32) {
        if self.use_if_allowed(Feature::MaxError) {
            self.out.decorate(
                result,
                Decoration::FPMaxErrorDecorationINTEL,
                &words![ulps.to_bits()],
            );
        }
    }

    /// Takes a feature that is only a hint, if the consumer has it.
    pub(super) fn use_if_allowed(&mut self, feature: Feature) -> bool {
        let allowed = self.options.allows(feature);
        if allowed {
            self.out.need(feature);
        }
        allowed
    }
}
