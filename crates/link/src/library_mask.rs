//! Tells the runtime which fallback libraries an image still needs.

const ASSERT: u32 = 1 << 0;
const MATH: u32 = 1 << 1;
const COMPLEX: u32 = 1 << 3;
const STRING: u32 = 1 << 5;
const IMF: u32 = 1 << 6;
const IMF_BFLOAT16: u32 = 1 << 8;
/// Only releases before 2025.3 set it.
pub(crate) const BFLOAT16: u32 = 1 << 9;

/// The library for doubles follows the one for floats.
const fn for_doubles(library: u32) -> u32 {
    library << 1
}

const INTEGER_MATH: &str = "abs div labs ldiv llabs lldiv";
const DOUBLE_MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fdim fma fmod \
    frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow remainder remquo scalbn sin sinh sqrt \
    tan tanh tgamma";
const DOUBLE_COMPLEX: &str = "cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog cpolar cpow \
    cproj creal csin csinh csqrt ctan ctanh";
/// Beyond [`DOUBLE_MATH`] and the conversions.
const DOUBLE_IMF: &str = "cdfnorm cdfnorminv ceil copysign cospi dadd ddiv dmul dsub erfcinv erfcx erfinv exp10 fabs \
    floor fmax fmin i0 i1 inv isfinite isinf isnan j0 j1 jn llrint llround lrint lround nan nearbyint norm norm3d \
    norm4d pown rcbrt rcp64h rhypot rint rnorm rnorm3d rnorm4d round rsqrt signbit sincos sincospi sinpi trunc y0 y1 yn";

/// The bit of `DeviceLibReqMask` that a call to the undefined function sets, or 0.
pub(crate) fn library_bit(name: &str) -> u32 {
    let Some(name) = name.strip_prefix("__devicelib_") else {
        return 0;
    };
    let listed = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
    if let Some(name) = name.strip_prefix("imf_") {
        // What follows the first underscore is an accuracy or a rounding mode.
        let function = name.split('_').next().unwrap_or(name);
        return if name.contains("double")
            || listed(DOUBLE_MATH, function)
            || listed(DOUBLE_IMF, function)
        {
            for_doubles(IMF)
        } else if name.contains("bf16") || name.contains("bfloat16") {
            IMF_BFLOAT16
        } else {
            IMF
        };
    }
    let by_precision = |list, library| match name.strip_suffix('f') {
        _ if listed(list, name) => for_doubles(library),
        Some(name) if listed(list, name) => library,
        _ => 0,
    };
    match name {
        "assert_fail" | "assert_read" => ASSERT,
        "memcmp" | "memcpy" | "memset" => STRING,
        "__divsc3" | "__mulsc3" => COMPLEX,
        "__divdc3" | "__muldc3" => for_doubles(COMPLEX),
        _ if listed(INTEGER_MATH, name) => MATH,
        _ => by_precision(DOUBLE_MATH, MATH) | by_precision(DOUBLE_COMPLEX, COMPLEX),
    }
}
