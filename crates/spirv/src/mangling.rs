//! The little that builtins need of C++ name mangling.

/// The unqualified name of a function in the global namespace. Any other name is returned as it is.
pub fn base_name(name: &str) -> &str {
    split(name).0
}

/// The base name, and the mangled template arguments and parameters that follow it.
pub(crate) fn split(name: &str) -> (&str, &str) {
    name.strip_prefix("_Z")
        .and_then(number)
        .and_then(|(len, rest)| rest.split_at_checked(len))
        .unwrap_or((name, ""))
}

fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// A scalar or vector type in a mangled name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Element {
    fn scalar(kind: Kind, bits: u32) -> Self {
        Self {
            kind,
            bits,
            lanes: 1,
        }
    }
}

/// The type at the start of `text`, and the rest of the text.
pub(crate) fn element(text: &str) -> Option<(Element, &str)> {
    if let Some((lanes, rest)) = text.strip_prefix("Dv").and_then(number) {
        let (scalar, rest) = element(rest.strip_prefix('_')?)?;
        let lanes = lanes.try_into().ok()?;
        return Some((Element { lanes, ..scalar }, rest));
    }
    let half = ["DF16_", "Dh", "N4sycl3_V16detail9half_impl4halfE"]
        .iter()
        .find_map(|code| text.strip_prefix(code));
    if let Some(rest) = half {
        return Some((Element::scalar(Kind::Float, 16), rest));
    }
    if let Some(rest) = text.strip_prefix("N4sycl3_V13ext6oneapi8bfloat16E") {
        return Some((Element::scalar(Kind::Unsigned, 16), rest));
    }
    let (code, rest) = text.split_at_checked(1)?;
    let (kind, bits) = match code {
        "a" | "c" => (Kind::Signed, 8),
        "b" | "h" => (Kind::Unsigned, 8),
        "s" => (Kind::Signed, 16),
        "t" => (Kind::Unsigned, 16),
        "i" => (Kind::Signed, 32),
        "j" => (Kind::Unsigned, 32),
        "l" | "x" => (Kind::Signed, 64),
        "m" | "y" => (Kind::Unsigned, 64),
        "f" => (Kind::Float, 32),
        "d" => (Kind::Float, 64),
        _ => return None,
    };
    Some((Element::scalar(kind, bits), rest))
}

/// What the first pointer parameter of a builtin points to. In a template, that is its first
/// argument.
pub(crate) fn first_pointee(signature: &str) -> Option<Element> {
    let mut rest = match signature.strip_prefix('I') {
        Some(arguments) => arguments,
        None => {
            let mut parameters = signature.trim_start_matches("N5__spv5Scope4FlagE");
            while let Some((_, rest)) = element(parameters) {
                parameters = rest;
            }
            parameters.strip_prefix('P')?
        }
    };
    while let Some((len, qualifier)) = rest.strip_prefix('U').and_then(number) {
        rest = qualifier.get(len..)?;
    }
    element(rest.trim_start_matches(['r', 'V', 'K'])).map(|(element, _)| element)
}

/// The elements of the matrix in an access chain, and its scope, rows, columns and use. These are
/// template arguments.
pub(crate) fn matrix(signature: &str) -> Option<(Element, [u32; 4])> {
    let (element, mut rest) = element(signature.strip_prefix('I')?)?;
    let mut number_after = |prefix| {
        let (_, digits) = rest.split_once(prefix)?;
        let (found, after) = number(digits)?;
        rest = after;
        u32::try_from(found).ok()
    };
    let rows = number_after("Lm")?;
    let columns = number_after("Lm")?;
    let role = number_after("MatrixUseE")?;
    let scope = number_after("4FlagE")?;
    Some((element, [scope, rows, columns, role]))
}

/// The kind of the texels of an image access, which is a template.
pub(crate) fn texel_kind(signature: &str, writes: bool) -> Option<Kind> {
    let mut rest = signature.strip_prefix('I')?;
    if writes {
        // The arguments are the image, the coordinate and the texel, which may be a back-reference
        // to the coordinate.
        let (len, image) = number(rest)?;
        let (coordinate, texel) = element(image.get(len..)?)?;
        if texel.starts_with('S') {
            return Some(coordinate.kind);
        }
        rest = texel;
    } else if let Some((len, sampled_image)) = number(rest) {
        rest = sampled_image.get(len..)?;
    }
    element(rest).map(|(texel, _)| texel.kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base_names() {
        assert_eq!(
            base_name("_Z22__spirv_ControlBarrieriii"),
            "__spirv_ControlBarrier"
        );
        assert_eq!(base_name("__spirv_SpecConstant"), "__spirv_SpecConstant");
        assert_eq!(base_name("_ZN2ns1fEv"), "_ZN2ns1fEv");
        assert_eq!(base_name("_Z99short"), "_Z99short");
    }

    #[test]
    fn pointees() {
        let pointee = |signature| {
            let Element { kind, bits, lanes } = first_pointee(signature)?;
            Some((kind, bits, lanes))
        };
        assert_eq!(
            pointee("iPU3AS3fPU3AS1Kfmm9ocl_event"),
            Some((Kind::Float, 32, 1))
        );
        assert_eq!(
            pointee("iPU3AS3Dv4_tPU3AS1KS_mm9ocl_event"),
            Some((Kind::Unsigned, 16, 4))
        );
        assert_eq!(pointee("PU3AS1KDF16_m"), Some((Kind::Float, 16, 1)));
        assert_eq!(pointee("IU3AS1KaaLm8EE"), Some((Kind::Signed, 8, 1)));
        assert_eq!(pointee("PU3AS16Structm"), None);
    }
}
