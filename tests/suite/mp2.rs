//! The MP2 example against PySCF.

#[path = "../../examples/mp2/energy.rs"]
mod energy;

macro_rules! water {
    ($($name:literal),*) => { [$(($name, &include_bytes!(concat!("../../examples/data/water-6-31g/", $name))[..])),*] };
}

#[test]
fn waters_mp2_energy_matches_pyscf() {
    let folder = temp_dir::TempDir::new().unwrap();
    for (name, bytes) in water!("eri.npy", "orbitals.npy", "energies.npy", "expected.json") {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let (computed, pyscf) = energy::computed_and_expected(&ndgpu::default_device().unwrap(), folder.path()).unwrap();
    assert!((computed - pyscf).abs() < 1e-10, "{computed} hartree, but PySCF has {pyscf}");
}
