//! Decorations that the front end spells out, in metadata or in annotations.

use spirv::{Decoration, Op};
use syclink_ir::{Flags, NodeId};

use super::Lowering;
use crate::builder::{Operands, Val, words};
use crate::feature::Feature;
use crate::fragment::{Section, Word, string_words};
use crate::{Result, ill_formed, unsupported};

impl Lowering<'_, '_> {
    /// Applies an alignment and a `!spirv.Decorations` list, whose own alignment would win.
    pub(super) fn decorate_address(
        &mut self,
        target: Word,
        alignment: Option<u64>,
        list: Option<NodeId>,
    ) -> Result<()> {
        let mut alignment = alignment.and_then(|bytes| u32::try_from(bytes).ok());
        let scope = self.scope;
        for &entry in list.map_or(&[][..], |list| scope.tuple(list)) {
            let (&kind, rest) = scope.tuple(entry.ok_or_else(ill_formed)?).split_first().ok_or_else(ill_formed)?;
            let mut operands = Operands::new();
            for &operand in rest {
                match scope.node_text(operand) {
                    Some(text) => operands.extend(string_words(text).map(Word::from)),
                    None => operands.push(Word::Literal(scope.node_integer(operand).ok_or_else(ill_formed)? as u32)),
                }
            }
            match (scope.node_integer(kind).ok_or_else(ill_formed)? as u32, &*operands) {
                (kind, &[Word::Literal(bytes)]) if kind == Decoration::Alignment as u32 => alignment = Some(bytes),
                (kind, operands) => self.decorate_by_number(target, kind, operands)?,
            }
        }
        if let Some(bytes) = alignment {
            self.out.decorate(target, Decoration::Alignment, &words![bytes]);
        }
        Ok(())
    }

    fn decorate_by_number(&mut self, target: Word, kind: u32, operands: &[Word]) -> Result<()> {
        /// Host access, initialisation mode and register placement, as numbered in the preview that DPC++ uses.
        const DEVICE_GLOBAL: std::ops::RangeInclusive<u32> = 6147..=6149;
        match Decoration::from_u32(kind) {
            _ if DEVICE_GLOBAL.contains(&kind) => self.out.need(Feature::VariableDecorations),
            Some(Decoration::CacheControlLoadINTEL | Decoration::CacheControlStoreINTEL) if operands.len() == 2 => {
                self.out.need(Feature::CacheControls);
            }
            // Code that was read from SPIR-V repeats here what its flags, attributes and linkage say.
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
        self.out.write(Section::Decorations, Op::Decorate, &words![target, kind], operands);
        Ok(())
    }

    /// Applies an annotation such as `{6442:"0,1"}{44:"16"}` to a pointer. Other text means nothing to a device.
    pub(super) fn annotate(&mut self, pointer: Val, text: &[u8]) -> Result<Val> {
        let Some(list) = text.strip_prefix(b"{") else { return Ok(pointer) };
        // A decoration would apply to every use of the pointer, so it goes on a new one.
        let start = self.out.u32(0);
        let annotated = self.out.op(Op::InBoundsPtrAccessChain, pointer.ty, &words![pointer, start]);
        let unknown = || unsupported(format!("the annotation {}", text.escape_ascii()));
        for entry in str::from_utf8(list).map_err(|_| unknown())?.split('{') {
            let numbers = entry.split([':', ',', '"', '}']).filter(|number| !number.is_empty());
            let numbers = numbers.map(|number| number.parse().map(Word::Literal).map_err(|_| unknown()));
            let numbers = numbers.collect::<Result<Operands>>()?;
            let [Word::Literal(kind), ref operands @ ..] = *numbers else { return Err(unknown()) };
            self.decorate_by_number(annotated.id, kind, operands)?;
        }
        Ok(annotated)
    }

    pub(super) fn fast_math(&mut self, result: Val, flags: Flags) {
        use spirv::FPFastMathMode as Mode;
        let when = |flag, mode| if flags.contains(flag) { mode } else { Mode::NONE };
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
            self.out.decorate(result, Decoration::FPFastMathMode, &words![mode.bits()]);
        }
    }

    pub(super) fn no_wrap(&mut self, result: Val, flags: Flags) {
        let kinds =
            [(Flags::NO_SIGNED_WRAP, Decoration::NoSignedWrap), (Flags::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap)];
        for (flag, decoration) in kinds {
            if flags.contains(flag)
                && (self.use_if_allowed(Feature::NoWrap) || self.use_if_allowed(Feature::Version1_4))
            {
                self.out.decorate(result, decoration, &[]);
            }
        }
    }

    /// States how many units in the last place a result may be off.
    pub(super) fn max_error(&mut self, result: Val, ulps: f32) {
        if self.use_if_allowed(Feature::MaxError) {
            self.out.decorate(result, Decoration::FPMaxErrorDecorationINTEL, &words![ulps.to_bits()]);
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
