//! Calls of `__spirv_ocl_` functions, which are those of the `OpenCL.std` instruction set.

use spirv::{OpenclStd100Op as Cl, StorageClass};

use crate::builder::Val;
use crate::error::{Result, unsupported};
use crate::lower::lowering::Lowering;
use crate::lower::site::Site;
use crate::mangling;

macro_rules! functions {
    ($($name:ident)*) => {
        /// The function of this name.
        pub fn open_cl_function(name: &str) -> Option<Cl> {
            Some(match name {
                $(stringify!($name) => Cl::$name,)*
                _ => return None,
            })
        }
    };
}

functions! {
    acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh
    cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb
    ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown
    powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma
    trunc
    half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_powr
    half_recip half_rsqrt half_sin half_sqrt half_tan native_cos native_divide native_exp
    native_exp2 native_exp10 native_log native_log2 native_log10 native_powr native_recip
    native_rsqrt native_sin native_sqrt native_tan
    fclamp degrees fmax_common fmin_common mix radians step smoothstep sign
    cross distance length normalize fast_distance fast_length fast_normalize
    s_abs s_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz
    s_mad_hi u_mad_sat s_mad_sat s_max u_max s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat
    u_upsample s_upsample popcount s_mad24 u_mad24 s_mul24 u_mul24 u_abs u_abs_diff u_mul_hi
    u_mad_hi
    vloadn vstoren vload_half vload_halfn vstore_half vstore_half_r vstore_halfn vstore_halfn_r
    vloada_halfn vstorea_halfn vstorea_halfn_r shuffle shuffle2 printf prefetch bitselect select
}

/// Whether `OpenCL.std` has a function that OpenCL C calls by this name.
pub fn is_open_cl_function(name: &str) -> bool {
    ["", "s_", "f"]
        .iter()
        .any(|prefix| open_cl_function(&format!("{prefix}{name}")).is_some())
}

impl Lowering<'_, '_> {
    pub fn open_cl_builtin(
        &mut self,
        full_name: &str,
        signature: &str,
        site: Site<'_>,
    ) -> Result<Val> {
        let unknown = || unsupported(format!("the builtin __spirv_ocl_{full_name}"));
        let name = full_name
            .split_once("_R")
            .map_or(full_name, |(name, _result_type)| name);
        let function = open_cl_function(name).ok_or_else(unknown)?;
        let ty = self.result_type(site)?;
        let last = site.arguments.len().checked_sub(1);
        // What the pointer arguments point to, and which argument is a literal.
        let (pointee, literal) = match function {
            Cl::fract | Cl::modf | Cl::sincos => (Some(ty), None),
            Cl::frexp | Cl::lgamma_r | Cl::remquo => (Some(self.out.int_like(ty, 32)), None),
            Cl::vloadn => (Some(self.out.scalar(ty)), last),
            Cl::vstoren => {
                let stored = self.type_of(site.argument(0)?)?;
                (Some(self.out.scalar(stored)), None)
            }
            Cl::vload_half | Cl::vstore_half | Cl::vstore_halfn | Cl::vstorea_halfn => {
                (Some(self.out.float(16)), None)
            }
            Cl::vload_halfn
            | Cl::vloada_halfn
            | Cl::vstore_half_r
            | Cl::vstore_halfn_r
            | Cl::vstorea_halfn_r => (Some(self.out.float(16)), last),
            Cl::prefetch => {
                let element = mangling::first_pointee(signature).ok_or_else(unknown)?;
                (Some(self.element_type(element)), None)
            }
            Cl::printf => {
                let format = self.type_of(site.argument(0)?)?;
                if self.pointer_parts(format)?.0 != StorageClass::UniformConstant {
                    return Err(unsupported("a printf format outside constant memory"));
                }
                (Some(self.out.int(8)), None)
            }
            _ => (None, None),
        };
        let operands = self.builtin_operands(site, pointee, literal)?;
        let result = self.out.open_cl(function, ty, &operands);
        self.fast_math(result, site.flags);
        Ok(result)
    }
}
