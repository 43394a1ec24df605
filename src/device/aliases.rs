//! Takes type aliases out of a module, for Direct3D.
//!
//! naga keeps `alias A = vec2u` as a type of its own. Its HLSL has a helper for each type's zero value, and for each
//! array's constructor, but names them by what the type stands for. So `A()` beside `vec2u()` defines one helper twice,
//! and the shader doesn't compile. `tests/translate` includes this file, to check it on any system.

use wgpu::naga::{Arena, Expression, Handle, Module, Type, TypeInner};

/// The same program, in which types that differ only by an alias are one.
pub(super) fn merge_aliases(mut module: Module) -> Module {
    // A type comes after the types that it is made of.
    let (old, mut merged) = (std::mem::take(&mut module.types), Vec::<Handle<Type>>::new());
    for (handle, ty) in old.iter() {
        let mut ty = ty.clone();
        match &mut ty.inner {
            TypeInner::Struct { members, .. } => {
                members.iter_mut().for_each(|member| member.ty = merged[member.ty.index()]);
            }
            TypeInner::Array { base, .. } | TypeInner::BindingArray { base, .. } | TypeInner::Pointer { base, .. } => {
                (*base, ty.name) = (merged[base.index()], None);
            }
            _ => ty.name = None,
        }
        merged.push(module.types.insert(ty, old.get_span(handle)));
    }

    // The types of ray tracing, meshes and external textures are left, since no kernel can use them.
    let entry_points = module.entry_points.iter_mut().map(|entry_point| &mut entry_point.function);
    let mut uses: Vec<_> = types_in(&mut module.global_expressions).collect();
    uses.extend(module.special_types.predeclared_types.values_mut());
    uses.extend(module.constants.iter_mut().map(|(_, constant)| &mut constant.ty));
    uses.extend(module.overrides.iter_mut().map(|(_, constant)| &mut constant.ty));
    uses.extend(module.global_variables.iter_mut().map(|(_, variable)| &mut variable.ty));
    for function in module.functions.iter_mut().map(|(_, function)| function).chain(entry_points) {
        uses.extend(function.arguments.iter_mut().map(|argument| &mut argument.ty));
        uses.extend(function.result.iter_mut().map(|result| &mut result.ty));
        uses.extend(function.local_variables.iter_mut().map(|(_, variable)| &mut variable.ty));
        uses.extend(types_in(&mut function.expressions));
    }
    uses.into_iter().for_each(|ty| *ty = merged[ty.index()]);
    module
}

fn types_in(expressions: &mut Arena<Expression>) -> impl Iterator<Item = &mut Handle<Type>> {
    expressions.iter_mut().filter_map(|(_, expression)| match expression {
        Expression::ZeroValue(ty)
        | Expression::Compose { ty, .. }
        | Expression::Bitcast { ty, .. }
        | Expression::AtomicResult { ty, .. }
        | Expression::WorkGroupUniformLoadResult { ty }
        | Expression::SubgroupOperationResult { ty } => Some(ty),
        _ => None,
    })
}
