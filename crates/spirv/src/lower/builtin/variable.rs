//! Built-in variables, such as the id of the work-item.

use spirv::{BuiltIn, Op, StorageClass};

use crate::builder::{Ty, Val, words};
use crate::error::{Result, unsupported};
use crate::feature::Feature;
use crate::fragment::Identity;
use crate::lower::lowering::Lowering;
use crate::lower::site::Site;

const PREFIX: &str = "__spirv_BuiltIn";
const DIMENSIONS: u32 = 3;

macro_rules! variables {
    ($($feature:ident: $($name:ident $(= $number:literal)?),*;)*) => {
        &[$($((
            concat!("__spirv_BuiltIn", stringify!($name)),
            variables!(@number $name $($number)?),
            Feature::$feature,
        ),)*)*]
    };
    (@number $name:ident) => { BuiltIn::$name as u32 };
    (@number $name:ident $number:literal) => { $number };
}

/// The name and number of each variable, and what it needs.
const VARIABLES: &[(&str, u32, Feature)] = variables! {
    Kernel: GlobalInvocationId, LocalInvocationId, WorkgroupId, GlobalSize, WorkgroupSize,
        NumWorkgroups, GlobalOffset, EnqueuedWorkgroupSize, GlobalLinearId, LocalInvocationIndex,
        WorkDim, SubgroupId, SubgroupLocalInvocationId, SubgroupSize, SubgroupMaxSize, NumSubgroups,
        NumEnqueuedSubgroups;
    NonUniformBallot: SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask,
        SubgroupLtMask;
    HardwareThreadQueries: SubDeviceIDINTEL = 6135, GlobalHWThreadIDINTEL = 6136;
};

/// The name under which consumers know a variable.
pub(crate) fn builtin_variable_name(number: u32) -> &'static str {
    VARIABLES
        .iter()
        .find(|&&(_, known, _)| known == number)
        .map_or(PREFIX, |&(name, ..)| name)
}

impl Lowering<'_, '_> {
    /// The address of `__spirv_BuiltIn<name>`.
    pub fn builtin_variable(
        &mut self,
        name: &str,
        class: StorageClass,
        pointee: Ty,
    ) -> Result<Val> {
        let known = VARIABLES
            .iter()
            .find(|(known, ..)| known[PREFIX.len()..] == *name);
        let &(_, number, feature) =
            known.ok_or_else(|| unsupported(format!("the built-in variable {name}")))?;
        self.out.need(feature);
        let ty = self.out.pointer(class, pointee);
        Ok(self.out.declare(
            Op::Variable,
            ty,
            &words![class as u32],
            Identity::BuiltIn(number),
        ))
    }

    /// Reads a variable that is spelled as a function. Its argument, if it has one, is the
    /// dimension.
    pub fn read_builtin_variable(&mut self, name: &str, site: Site<'_>) -> Result<Val> {
        let ty = self.result_type(site)?;
        let class = StorageClass::CrossWorkgroup;
        let Some(&dimension) = site.arguments.first() else {
            let variable = self.builtin_variable(name, class, ty)?;
            return Ok(self.out.op(Op::Load, ty, &words![variable]));
        };
        let dimension = self.value(dimension)?;
        let vector = self.out.vector(ty, DIMENSIONS);
        let variable = self.builtin_variable(name, class, vector)?;
        let lanes = self.out.op(Op::Load, vector, &words![variable]);
        Ok(self
            .out
            .op(Op::VectorExtractDynamic, ty, &words![lanes, dimension]))
    }
}
