//! Tells the runtime which fallback libraries an image still needs.

bitflags::bitflags! {
    /// The bits of the property `DeviceLibReqMask`.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Libraries: u32 {
        const ASSERT = 1 << 0;
        const MATH = 1 << 1;
        const MATH_FP64 = 1 << 2;
        const COMPLEX = 1 << 3;
        const COMPLEX_FP64 = 1 << 4;
        const STRING = 1 << 5;
        const IMF = 1 << 6;
        const IMF_FP64 = 1 << 7;
        const IMF_BFLOAT16 = 1 << 8;
        /// Only releases before 2025.3 set it.
        const BFLOAT16 = 1 << 9;
    }
}

const INTEGER_MATH: &str = "abs div labs ldiv llabs lldiv";
const DOUBLE_MATH: &str = "\
    acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fdim fma fmod \
    frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow remainder remquo \
    scalbn sin sinh sqrt tan tanh tgamma";
const DOUBLE_COMPLEX: &str = "\
    cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog cpolar cpow cproj \
    creal csin csinh csqrt ctan ctanh";
/// Beyond [`DOUBLE_MATH`] and the conversions.
const DOUBLE_IMF: &str = "\
    cdfnorm cdfnorminv ceil copysign cospi dadd ddiv dmul dsub erfcinv erfcx erfinv exp10 fabs \
    floor fmax fmin i0 i1 inv isfinite isinf isnan j0 j1 jn llrint llround lrint lround nan \
    nearbyint norm norm3d norm4d pown rcbrt rcp64h rhypot rint rnorm rnorm3d rnorm4d round rsqrt \
    signbit sincos sincospi sinpi trunc y0 y1 yn";

/// Whether a list of names, separated by spaces, has this one.
fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Libraries {
    /// The library that defines an undefined function, if any does.
    pub fn defining(function: &str) -> Self {
        let Some(name) = function.strip_prefix("__devicelib_") else {
            return Self::empty();
        };
        if let Some(name) = name.strip_prefix("imf_") {
            return Self::defining_imf(name);
        }
        // The function for floats has the name of that for doubles, followed by `f`.
        let for_doubles = name.strip_suffix('f').unwrap_or(name);
        match name {
            "assert_fail" | "assert_read" => Self::ASSERT,
            "memcmp" | "memcpy" | "memset" => Self::STRING,
            "__divsc3" | "__mulsc3" => Self::COMPLEX,
            "__divdc3" | "__muldc3" => Self::COMPLEX_FP64,
            _ if is_listed(INTEGER_MATH, name) => Self::MATH,
            _ if is_listed(DOUBLE_MATH, name) => Self::MATH_FP64,
            _ if is_listed(DOUBLE_MATH, for_doubles) => Self::MATH,
            _ if is_listed(DOUBLE_COMPLEX, name) => Self::COMPLEX_FP64,
            _ if is_listed(DOUBLE_COMPLEX, for_doubles) => Self::COMPLEX,
            _ => Self::empty(),
        }
    }

    /// Which of Intel's math libraries defines `__devicelib_imf_<name>`.
    fn defining_imf(name: &str) -> Self {
        // What follows the first underscore is an accuracy or a rounding mode.
        let function = name.split('_').next().unwrap_or(name);
        if name.contains("double")
            || is_listed(DOUBLE_MATH, function)
            || is_listed(DOUBLE_IMF, function)
        {
            Self::IMF_FP64
        } else if name.contains("bf16") || name.contains("bfloat16") {
            Self::IMF_BFLOAT16
        } else {
            Self::IMF
        }
    }
}
