//! The execution modes of a kernel.

use spirv::{ExecutionMode as Mode, Op};
use syclink_ir::{Body, NodeId};

use super::lowering::Lowering;
use crate::builder::{Operands, words};
use crate::error::{Result, ill_formed, unsupported};
use crate::feature::Feature;
use crate::fragment::{Section, Word};

impl Lowering<'_, '_> {
    pub(super) fn execution_modes(&mut self, body: &Body<'_>) -> Result<()> {
        for &attachment in &body.attachments {
            let node = attachment.node;
            match self.scope.name_of(attachment) {
                "reqd_work_group_size" => self.work_group_size(Mode::LocalSize, node)?,
                "work_group_size_hint" => self.work_group_size(Mode::LocalSizeHint, node)?,
                "max_work_group_size" if self.use_if_allowed(Feature::KernelAttributes) => {
                    self.work_group_size(Mode::MaxWorkgroupSizeINTEL, node)?;
                }
                "intel_reqd_sub_group_size" => match self.numbers(node).next() {
                    Some(size) if size.cast_signed() > 0 => {
                        self.execution_mode(Mode::SubgroupSize, &words![size])?
                    }
                    _ => return Err(unsupported("a named sub-group size")),
                },
                "MaximumRegisters" => self.maximum_registers(node)?,
                "kernel_arg_buffer_location"
                    if self
                        .numbers(node)
                        .any(|location| location.cast_signed() >= 0) =>
                {
                    return Err(unsupported("a buffer location"));
                }
                name @ ("vec_type_hint"
                | "no_global_work_offset"
                | "max_global_work_dim"
                | "num_simd_work_items"
                | "scheduler_target_fmax_mhz"
                | "ip_interface"
                | "initiation_interval"
                | "max_concurrency"
                | "pipeline_kernel") => {
                    return Err(unsupported(format!("the kernel attribute {name}")));
                }
                _ => {}
            }
        }
        for entry in self.scope.execution_modes(self.subject.global) {
            let mut numbers = self.numbers(entry);
            let mode = numbers.next().ok_or_else(ill_formed)?;
            let mode = Mode::from_u32(mode)
                .ok_or_else(|| unsupported(format!("execution mode {mode}")))?;
            self.execution_mode(mode, &numbers.map(Word::from).collect::<Operands>())?;
        }
        Ok(())
    }

    fn work_group_size(&mut self, mode: Mode, node: NodeId) -> Result<()> {
        const DIMENSIONS: usize = 3;
        let mut sizes: Operands = self.numbers(node).map(Word::from).collect();
        sizes.resize(DIMENSIONS, Word::Literal(1));
        self.execution_mode(mode, &sizes)
    }

    /// SPV_INTEL_maximum_registers has one mode for a number, and one for leaving the number to the
    /// driver.
    fn maximum_registers(&mut self, node: NodeId) -> Result<()> {
        let limit = self.scope.tuple_operand(node, 0);
        if self.scope.node_text(limit) == Some(b"AutoINTEL") {
            let automatic = spirv::NamedMaximumNumberOfRegisters::AutoINTEL as u32;
            return self.execution_mode(Mode::NamedMaximumRegistersINTEL, &words![automatic]);
        }
        match self.scope.node_integer(limit).map(u32::try_from) {
            Some(Ok(count)) => self.execution_mode(Mode::MaximumRegistersINTEL, &words![count]),
            _ => Err(unsupported(
                "a limit on registers that is neither a number nor automatic",
            )),
        }
    }

    fn execution_mode(&mut self, mode: Mode, operands: &[Word]) -> Result<()> {
        self.out.need(match mode {
            Mode::ContractionOff => {
                self.out.summary.forbids_contraction = true;
                return Ok(());
            }
            Mode::LocalSize | Mode::LocalSizeHint => Feature::Kernel,
            Mode::SubgroupSize => Feature::SubgroupDispatch,
            Mode::MaxWorkgroupSizeINTEL => Feature::KernelAttributes,
            Mode::MaximumRegistersINTEL | Mode::NamedMaximumRegistersINTEL => {
                Feature::RegisterLimits
            }
            Mode::DenormPreserve => Feature::DenormPreserve,
            Mode::DenormFlushToZero => Feature::DenormFlushToZero,
            Mode::SignedZeroInfNanPreserve => Feature::SignedZeroInfNanPreserve,
            Mode::RoundingModeRTE => Feature::RoundingModeRte,
            Mode::RoundingModeRTZ => Feature::RoundingModeRtz,
            Mode::RoundingModeRTPINTEL | Mode::RoundingModeRTNINTEL => Feature::RoundToInfinity,
            Mode::FloatingPointModeALTINTEL | Mode::FloatingPointModeIEEEINTEL => {
                Feature::FloatingPointMode
            }
            _ => return Err(unsupported(format!("the execution mode {mode:?}"))),
        });
        self.out.write(
            Section::ExecutionModes,
            Op::ExecutionMode,
            &words![self.id, mode as u32],
            operands,
        );
        Ok(())
    }
}
