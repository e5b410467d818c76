//! Just enough of SPIR-V's grammar to tell results, ids and literals apart.

use spirv::Op;

/// Instructions of Intel's previews that have no result.
const STATEMENTS: [u32; 2] = [6194, 6449];

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: u32,
    /// Zero if it has none.
    pub ty: u32,
    /// Zero if it has none.
    pub result: u32,
    pub operands: &'a [u32],
}

impl Instruction<'_> {
    pub fn op(&self) -> Op {
        Op::from_u32(self.opcode).unwrap_or(Op::Nop)
    }

    pub fn name(&self) -> String {
        Op::from_u32(self.opcode).map_or(self.opcode.to_string(), |op| format!("{op:?}"))
    }

    pub fn is_literal(&self, index: usize) -> bool {
        let name = || self.name();
        let first = match self.op() {
            Op::TypeInt
            | Op::TypeFloat
            | Op::Constant
            | Op::SpecConstant
            | Op::TypeOpaque
            | Op::AsmTargetINTEL => 0,
            Op::LoopControlINTEL => 0,
            Op::TypeVector
            | Op::TypeImage
            | Op::CompositeExtract
            | Op::Load
            | Op::LifetimeStart
            | Op::LifetimeStop => 1,
            Op::GenericCastToPtrExplicit => 1,
            Op::CompositeInsert | Op::VectorShuffle | Op::Store | Op::LoopMerge | Op::AsmINTEL => 2,
            Op::CopyMemorySized | Op::BranchConditional => 3,
            Op::CooperativeMatrixMulAddKHR => 3,
            Op::Variable | Op::TypePointer | Op::SpecConstantOp => return index == 0,
            Op::ExtInst => return index <= 1,
            Op::ImageRead | Op::ImageSampleExplicitLod => return index == 2,
            Op::ImageWrite => return index == 3,
            _ if name().starts_with("Group") => {
                let operations = ["Add", "Mul", "Min", "Max", "And", "Or", "Xor", "BitCount"];
                let name = name();
                return index == 1
                    && !name.contains("Shuffle")
                    && operations
                        .iter()
                        .any(|operation| name.trim_end_matches("KHR").ends_with(operation));
            }
            _ => return false,
        };
        index >= first
    }
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

pub fn instructions(module: &[u32]) -> Vec<Instruction<'_>> {
    let mut all = Vec::new();
    let mut rest = &module[5..];
    while let Some(&first) = rest.first() {
        let opcode = first & 0xFFFF;
        let mut operands = &rest.split_off(..first as usize >> 16).unwrap()[1..];
        let [ty, result] = results(opcode).map(|has| {
            if has {
                *operands.split_off_first().unwrap()
            } else {
                0
            }
        });
        all.push(Instruction {
            opcode,
            ty,
            result,
            operands,
        });
    }
    all
}

/// Whether an instruction has a type, and whether it has a result.
fn results(opcode: u32) -> [bool; 2] {
    use Op::*;
    match Op::from_u32(opcode) {
        Some(
            Capability
            | Extension
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | Source
            | SourceExtension
            | Name
            | MemberName
            | Decorate
            | DecorateId
            | MemberDecorate
            | TypeForwardPointer
            | FunctionEnd
            | Store
            | CopyMemorySized
            | Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Unreachable
            | LoopMerge
            | LoopControlINTEL
            | LifetimeStart
            | LifetimeStop
            | ControlBarrier
            | MemoryBarrier
            | AtomicStore
            | GroupWaitEvents
            | ImageWrite
            | AssumeTrueKHR
            | SubgroupBlockWriteINTEL
            | RestoreMemoryINTEL
            | MaskedScatterINTEL
            | CooperativeMatrixStoreKHR
            | Line
            | NoLine,
        ) => [false, false],
        Some(
            ExtInstImport
            | String
            | Label
            | AsmTargetINTEL
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL,
        ) => [false, true],
        Some(op) if format!("{op:?}").starts_with("Type") => [false, true],
        _ => [!STATEMENTS.contains(&opcode); 2],
    }
}

/// The string that starts `words`, and the words after it.
pub fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> = words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
        .collect();
    (
        String::from_utf8_lossy(&bytes).into(),
        &words[bytes.len() / 4 + 1..],
    )
}
