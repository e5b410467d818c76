//! Cuts parts out of a demangled name.

/// For a `parallel_for` over a range, the headers add a second kernel that rounds the range up. Its
/// name is one of these templates, whose last argument is that of the first kernel.
const ROUNDING_TEMPLATES: [&str; 3] = [
    "sycl::detail::RoundedRangeKernel<",
    "sycl::detail::RoundedRangeKernelWithKH<",
    "sycl::detail::__pf_kernel_wrapper<",
];

/// The most that fits into `width` letters.
pub(super) fn shortened(name: &str, width: usize) -> String {
    let fits = |text: &str| text.chars().count() <= width;
    if fits(name) {
        return name.into();
    }
    let simple = simplified(name);
    if fits(&simple) {
        return simple;
    }
    let unqualified = without_scopes(&simple).replace("&void ", "&");
    if fits(&unqualified) {
        return unqualified;
    }
    let tight = unqualified.replace(", ", ",").replace("::{lambda#", "#");
    let tight = tight.replace("{lambda#", "#").replace('}', "");
    for depth in [usize::MAX, 2, 1] {
        let form = with_arguments_up_to(&tight, depth);
        if fits(&form) {
            return form;
        }
    }
    without_middle(&with_arguments_up_to(&tight, 1), width)
}

/// Without namespaces, and without the types of numbers: `a::f<(a::Colour)2>` becomes `f<2>`.
fn without_scopes(name: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut kept = String::new();
    let mut pieces = name.split("::").peekable();
    while let Some(piece) = pieces.next() {
        let is_before_word = pieces
            .peek()
            .is_some_and(|next| next.starts_with(is_in_word));
        if is_before_word && piece.ends_with(is_in_word) {
            kept += piece.trim_end_matches(is_in_word);
        } else {
            kept += piece;
            kept += if pieces.peek().is_some() { "::" } else { "" };
        }
    }
    let mut pieces = kept.split('(');
    let start = pieces.next().unwrap_or_default();
    let after_casts = pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, rest)| rest));
    [start].into_iter().chain(after_casts).collect()
}

/// Each letter with its offset, and with the number of brackets around it. A bracket counts as
/// outside of its own pair.
fn nested(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let mut depth: usize = 0;
    text.char_indices().map(move |(offset, letter)| {
        let outer = depth;
        match letter {
            '<' | '(' | '{' => depth += 1,
            '>' | ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        (offset, letter, outer.min(depth))
    })
}

/// The name of the kernel whose range this one rounds.
pub(super) fn rounded_kernel(name: &str) -> Option<&str> {
    let arguments = ROUNDING_TEMPLATES
        .iter()
        .find_map(|template| name.strip_prefix(template))?;
    let arguments = arguments.strip_suffix('>')?;
    let commas = nested(arguments).filter(|&(_, letter, depth)| letter == ',' && depth == 0);
    let start = commas.last().map_or(0, |(offset, ..)| offset + 1);
    Some(arguments[start..].trim())
}

pub(super) fn before_parameters(name: &str) -> &str {
    let mut starts =
        nested(name).filter(|&(_, letter, depth)| matches!(letter, '(' | '{') && depth == 0);
    starts
        .next()
        .map_or(name, |(offset, ..)| name[..offset].trim_end_matches(':'))
}

/// Without parameters, the call operators of lambdas, and the return type.
pub(super) fn simplified(name: &str) -> String {
    let name = name.replace("::operator()", "");
    let mut kept = String::new();
    let mut parameters_depth = None;
    for (_, letter, depth) in nested(&name) {
        // Other parentheses are those of a cast, as in `<(Colour)2>`.
        let follows_name = !kept.is_empty() && !kept.ends_with([' ', '<', '&']);
        match parameters_depth {
            Some(outer) if depth <= outer => parameters_depth = None,
            Some(_) => {}
            None if letter == '(' && follows_name => parameters_depth = Some(depth),
            None => kept.push(letter),
        }
    }
    let kept = kept
        .replace(" const::", "::")
        .replace("}::{lambda#", ".")
        .replace(" >", ">");
    let kept = kept.trim_end_matches(" const");
    let spaces = nested(kept).filter(|&(_, letter, depth)| letter == ' ' && depth == 0);
    kept[spaces.last().map_or(0, |(offset, ..)| offset + 1)..].into()
}

/// Template arguments that are within more than `depth` brackets become `<...>`.
fn with_arguments_up_to(name: &str, depth: usize) -> String {
    let mut kept = String::new();
    let mut is_hiding = false;
    for (_, letter, own_depth) in nested(name) {
        is_hiding &= own_depth > depth;
        if !is_hiding {
            kept.push(letter);
        }
        if letter == '<' && own_depth == depth {
            kept += "...";
            is_hiding = true;
        }
    }
    kept
}

/// Without all brackets and what is in them.
pub(super) fn outermost(name: &str) -> String {
    let outside =
        nested(name).filter(|&(_, letter, depth)| depth == 0 && !"<({})>".contains(letter));
    String::from_iter(outside.map(|(_, letter, _)| letter)).replace("::::", "::")
}

/// The kernels of one function often differ only at the end.
pub(super) fn without_middle(name: &str, width: usize) -> String {
    const GAP: &str = "...";
    let letters = Vec::from_iter(name.chars());
    if letters.len() <= width {
        return name.into();
    }
    let end = width / 3;
    let start = String::from_iter(&letters[..width - GAP.len() - end]);
    let end = String::from_iter(&letters[letters.len() - end..]);
    [start.trim_end_matches('.'), end.trim_start_matches('.')].join(GAP)
}
