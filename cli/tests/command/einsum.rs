use std::fs;

use crate::{Folder, count};

fn square() -> Folder {
    Folder::new().with("a.npy", &count(10)[1..], &[3, 3])
}

#[test]
fn a_product_is_saved_or_printed() {
    let folder = square();
    assert_eq!(folder.prints(&["einsum", "ik,kj->ij", "a.npy", "a.npy", "-o", "c.npy"]), "");
    assert_eq!(folder.load("c.npy").to_vec::<f64>().unwrap(), [30., 36., 42., 66., 81., 96., 102., 126., 150.]);
    let printed = folder.prints(&["einsum", "ik,kj", "a.npy", "a.npy"]);
    assert_eq!(printed, "[[ 30.0  36.0  42.0]\n [ 66.0  81.0  96.0]\n [102.0 126.0 150.0]]\n");
}

#[test]
fn labels_may_be_lists_and_an_operand_a_number() {
    let folder = square();
    folder.prints(&["einsum", "[0, 70], [70, ...], [] -> [0, ...]", "a.npy", "a.npy", "-0.5", "-o", "c.npy"]);
    assert_eq!(folder.load("c.npy").to_vec::<f64>().unwrap()[..3], [-15.0, -18.0, -21.0]);
    assert_eq!(folder.prints(&["einsum", "[3,3]", "a.npy"]), folder.prints(&["einsum", "ii", "a.npy"]));
    folder.refuses(&["einsum", "[0,i]", "a.npy"], &["lists of labels"]);
}

#[test]
fn the_output_may_replace_an_input() {
    let folder = square();
    folder.prints(&["einsum", "ii->i", "a.npy", "-o", "a.npy"]);
    assert_eq!(folder.load("a.npy").to_vec::<f64>().unwrap(), [1.0, 5.0, 9.0]);
}

#[test]
fn explain_gives_the_kind_and_the_work() {
    let folder = square().with("b.npy", &count(24), &[2, 4, 3]);
    let text = folder.prints(&["einsum", "...k, kj", "b.npy", "a.npy", "--explain", "-o", "c.npy"]);
    for part in ["result       float64 (2, 4, 3)", "gemm", "FLOPs        144"] {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
    assert_eq!(folder.load("c.npy").shape(), [2, 4, 3]);
}

#[test]
fn the_order_and_the_memory_can_be_chosen() {
    let folder = square();
    let chain = ["einsum", "ij,jk,kl", "a.npy", "a.npy", "a.npy", "--explain"];
    let plain = folder.prints(&chain);
    let chosen = folder.prints(&[&chain[..], &["--optimize", "1,2 0,1", "--memory-limit", "3"]].concat());
    assert!(chosen.contains("jk,kl->jl") && chosen.contains("sliced") && !plain.contains("sliced"), "{chosen}");
    assert_eq!(plain.lines().last(), chosen.lines().last());
}

#[test]
fn bad_input_is_named_and_the_old_output_is_kept() {
    let folder = square().with("wide.npy", &count(8), &[2, 4]).with("c.npy", &[7u8], &[1]);
    fs::write(folder.path("cut.npy"), &fs::read(folder.path("a.npy")).unwrap()[..150]).unwrap();
    fs::write(folder.path("table.npy"), "1,2,3\n").unwrap();
    for (file, cause) in [
        ("cut.npy", "truncated"),
        ("table.npy", "not a .npy file"),
        ("absent.npy", "cannot load"),
        ("wide.npy", "label 'k'"),
    ] {
        folder.refuses(&["einsum", "ik,kj->ij", "a.npy", file, "-o", "c.npy"], &[file, cause]);
    }
    folder.refuses(&["einsum", "ijk->i", "a.npy", "-o", "new.npy"], &["a.npy", "2 axes"]);
    folder.refuses(&["einsum", "ik,kj->ij", "a.npy"], &["2 operands"]);
    folder.refuses(&["einsum", "ij->z", "a.npy"], &["'z'"]);
    folder.refuses(&["einsum", "i", "two\nlines.npy"], &["two lines.npy"]);
}

#[cfg(unix)]
#[test]
fn arrays_can_be_piped() {
    use std::process::Stdio;

    let folder = square();
    let mut first = folder.command(&["einsum", "ii->i", "a.npy", "-o", "/dev/stdout"]);
    let mut first = first.stdout(Stdio::piped()).spawn().unwrap();
    let second = crate::run(folder.command(&["einsum", "i->", "/dev/stdin"]).stdin(first.stdout.take().unwrap()));
    assert!(first.wait().unwrap().success());
    assert_eq!(second.stdout, "15.0\n");
}
