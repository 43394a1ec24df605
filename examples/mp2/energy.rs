//! Second-order Møller-Plesset perturbation theory for a closed shell.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use ndgpu::{Array, Device, einsum, s};
use tinyjson::JsonValue;

/// The MP2 correlation energy in hartree, computed from the files in `folder`, and the one that they say to expect.
pub fn computed_and_expected(device: &Device, folder: &Path) -> Result<(f64, f64), Box<dyn Error>> {
    let integrals = device.load(folder.join("eri.npy"))?;
    let orbitals = device.load(folder.join("orbitals.npy"))?;
    let energies = device.load(folder.join("energies.npy"))?;
    let path = folder.join("expected.json");
    let blame = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let text = std::fs::read_to_string(&path).map_err(|error| blame(&error))?;
    let facts: JsonValue = text.parse().map_err(|error| blame(&error))?;
    let number = |key: &str| {
        let value = facts.get::<HashMap<_, _>>().and_then(|facts| facts.get(key)?.get::<f64>());
        value.copied().ok_or_else(|| blame(&format!("{key} is missing")))
    };
    let (occupied, expected) = (number("occupied")?, number("mp2_correlation_hartree")?);
    Ok((correlation_energy(&integrals, &orbitals, &energies, occupied as usize)?, expected))
}

/// Only the final number leaves the device. Labels i and j run over occupied orbitals, and a and b over empty ones.
fn correlation_energy(integrals: &Array, orbitals: &Array, energies: &Array, occupied: usize) -> ndgpu::Result<f64> {
    let (filled, empty) = (orbitals.slice(s![.., ..occupied])?, orbitals.slice(s![.., occupied..])?);
    let v = einsum("pqrs,pi,qa,rj,sb->iajb", &[integrals, &filled, &empty, &filled, &empty])?;

    let gap = ndgpu::subtract(energies.slice(s![..occupied, NewAxis])?, energies.slice(s![occupied..])?)?;
    let denominator = gap.slice(s![.., .., NewAxis, NewAxis])? + &gap;
    let exchanged = v.transpose(&[0, 3, 2, 1])?;
    ndgpu::divide(&v * (2 * &v - exchanged), denominator)?.sum(..)?.item()
}
