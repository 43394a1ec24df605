//! The models that come with the library. They are ordinary model files.

macro_rules! models {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../shaders/sas/models/", $name, ".wgsl")))),*]
    };
}

const MODELS: &[(&str, &str)] = models![
    "sphere",
    "core_shell_sphere",
    "vesicle",
    "ellipsoid",
    "cylinder",
    "core_shell_cylinder",
    "parallelepiped",
    "lamellar",
    "fractal",
    "guinier",
    "power_law",
    "mono_gauss_coil",
    "hardsphere",
    "stickyhardsphere",
    "squarewell",
];

/// The names of the built-in form factors and structure factors.
pub fn built_in_models() -> impl Iterator<Item = &'static str> {
    MODELS.iter().map(|&(name, _)| name)
}

/// The file of a built-in model, to read or to start your own from.
pub fn built_in_source(name: &str) -> Option<&'static str> {
    MODELS.iter().find(|(known, _)| *known == name).map(|&(_, source)| source)
}
