//! Which identified structs of different sources may become one.
//!
//! A *family* is the name of a struct without the `.N` that LLVM appends to make names unique.
//! Two families are joined where a call would otherwise differ in type from its callee.

use rustc_hash::FxHashMap;
use syclink_ir::{List, Type, TypeId, Types};

use super::selection::{Contents, Selection, SourceId};

/// A type, with the table that holds it.
type TypeIn<'s> = (&'s Types, TypeId);

/// For each family that was joined to another, that other.
#[derive(Default)]
pub struct Families<'s>(FxHashMap<&'s [u8], &'s [u8]>);

impl<'s> Families<'s> {
    pub fn of(selection: &'s Selection<'s>) -> Self {
        let mut families = Self::default();
        let type_of = |source: SourceId, global| {
            let module = selection.sources[source].module;
            (&module.types, module.globals[global].value_type)
        };
        for user in selection.items.iter() {
            let Contents::Body(body) = user.contents else {
                continue;
            };
            for &global in &body.references {
                let Some(target) = (selection.resolve)(user.source, global) else {
                    continue;
                };
                let target = &selection.items[target];
                if target.source == user.source {
                    continue;
                }
                let (types, declared) = type_of(user.source, global);
                if let Type::Function { .. } = types[declared] {
                    families.join((types, declared), type_of(target.source, target.global));
                }
            }
        }
        families
    }

    /// The family of a struct with this name.
    pub fn find(&self, name: &'s [u8]) -> &'s [u8] {
        let mut family = without_suffixes(name);
        while let Some(joined) = self.0.get(family) {
            family = joined;
        }
        family
    }

    /// Joins the families of the structs that have the same place in two types.
    fn join(&mut self, (left, left_type): TypeIn<'s>, (right, right_type): TypeIn<'s>) {
        match (left[left_type], right[right_type]) {
            (Type::Array { element: a, .. }, Type::Array { element: b, .. }) => {
                self.join((left, a), (right, b))
            }
            (Type::Function { result: a, .. }, Type::Function { result: b, .. }) => {
                self.join((left, a), (right, b))
            }
            (Type::Struct { name: Some(a), .. }, Type::Struct { name: Some(b), .. }) => {
                let left_family = self.find(&left.names[a]);
                let right_family = self.find(&right.names[b]);
                if left_family != right_family {
                    self.0.insert(left_family, right_family);
                }
            }
            (Type::Struct { .. }, Type::Struct { .. })
            | (Type::Target { .. }, Type::Target { .. }) => {}
            _ => return,
        }
        let left_members = &left.lists[members(left[left_type])];
        let right_members = &right.lists[members(right[right_type])];
        for (&a, &b) in left_members.iter().zip(right_members) {
            self.join((left, a), (right, b));
        }
    }
}

/// The fields or the parameters of a type.
fn members(ty: Type) -> List<TypeId> {
    match ty {
        Type::Struct { fields, .. } => fields,
        Type::Function { parameters, .. } => parameters,
        Type::Target { types, .. } => types,
        _ => List::EMPTY,
    }
}

/// A name without any `.N` at its end.
pub fn without_suffixes(mut name: &[u8]) -> &[u8] {
    loop {
        let digits = name
            .iter()
            .rev()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        match name[..name.len() - digits].strip_suffix(b".") {
            Some(stem) if digits > 0 => name = stem,
            _ => return name,
        }
    }
}
