use crate::{Folder, count, run};

fn line() -> Folder {
    Folder::new().with("x.npy", &count(10), &[10])
}

#[test]
fn one_pass_leaves_a_border_of_zeros() {
    let folder = line();
    folder.prints(&["stencil", "u[-1] + u[0] + u[1]", "u=x.npy", "-o", "y.npy"]);
    assert_eq!(folder.load("y.npy").to_vec::<f64>().unwrap(), [0., 3., 6., 9., 12., 15., 18., 21., 24., 0.]);
    assert_eq!(folder.prints(&["stencil", "-u[-2] + u[2]", "u=x.npy"]), "[0.0 0.0 4.0 4.0 4.0 4.0 4.0 4.0 0.0 0.0]\n");
}

#[test]
fn steps_update_the_first_array_and_keep_its_border() {
    let (rows, columns) = (5, 7);
    let mut random = fastrand::Rng::with_seed(1);
    let [mut u, source] = [(); 2].map(|()| (0..rows * columns).map(|_| random.f64()).collect::<Vec<_>>());
    let folder = Folder::new().with("u.npy", &u, &[rows, columns]).with("f.npy", &source, &[rows, columns]);
    let stencil = "u + 0.2 * (u[-1,0] + u[1,0] + u[0,-1] + u[0,1] - 4*u) + f / 10";
    for steps in 0..4 {
        folder.prints(&["stencil", stencil, "u=u.npy", "f=f.npy", "--steps", &steps.to_string(), "-o", "y.npy"]);
        let result = folder.load("y.npy").to_vec::<f64>().unwrap();
        assert!(result.len() == u.len() && result.iter().zip(&u).all(|(a, b)| (a - b).abs() < 1e-14), "{steps} steps");
        let old = u.clone();
        for at in (1..rows - 1).flat_map(|i| (1..columns - 1).map(move |j| i * columns + j)) {
            let neighbours = old[at - columns] + old[at + columns] + old[at - 1] + old[at + 1];
            u[at] += 0.2 * (neighbours - 4.0 * old[at]) + source[at] / 10.0;
        }
    }
}

#[test]
fn an_array_that_is_never_read_is_pointed_out() {
    let folder = line();
    let outcome = run(&mut folder.command(&["stencil", "u[1]", "v=x.npy", "u=x.npy"]));
    assert_eq!(
        (outcome.status, outcome.messages),
        (Some(0), vec!["ndgpu: warning: the stencil does not read v".into()])
    );
    folder.refuses(&["stencil", "u[1]", "v=x.npy", "u=x.npy", "--steps", "2"], &["updates v"]);
    let folder = folder.with("w.npy", &[1.0, 2.0, 1.0], &[3]);
    assert!(run(&mut folder.command(&["stencil", "correlate(u, w)", "u=x.npy", "w=w.npy"])).messages.is_empty());
}

#[test]
fn a_boundary_fills_the_border() {
    let folder = Folder::new().with("x.npy", &[1, 2, 3], &[3]);
    let prints = |options: &[&str]| folder.prints(&[&["stencil", "10 * u[-1] + u[1]", "u=x.npy"], options].concat());
    assert_eq!(prints(&["--boundary", "wrap"]), "[32 13 21]\n");
    assert_eq!(prints(&["--boundary", "constant=-7:mirror"]), "[-68  13  22]\n");
    assert_eq!(prints(&["--boundary", "nearest", "--steps", "2"]), "[133 143 153]\n");
}

#[test]
fn several_fields_step_together() {
    let folder = Folder::new().with("a.npy", &[1, 2], &[2]).with("b.npy", &[0, 0], &[2]);
    let stencil = ["stencil", "a + k * b + step, a", "k=2", "a=a.npy", "b=b.npy", "--steps", "3"];
    folder.prints(&[&stencil[..], &["-o", "new.npy", "-o", "old.npy"]].concat());
    assert_eq!(["new.npy", "old.npy"].map(|name| folder.load(name).to_vec::<i32>().unwrap()), [[8, 13], [4, 7]]);
    assert_eq!(folder.prints(&stencil), "[ 8 13]\n[4 7]\n");
    folder.refuses(&[&stencil[..], &["-o", "1.npy", "-o", "2.npy", "-o", "3.npy"]].concat(), &["3 output files"]);
    folder.refuses(&[&stencil[..], &["-o", "1.npy", "-o", "1.npy"]].concat(), &["1.npy", "twice"]);
}

#[test]
fn mistakes_are_named() {
    let folder = line().with("grid.npy", &count(6), &[2, 3]).with("single.npy", &[0f32; 10], &[10]);
    let refuses = |arguments: &[&str], words| folder.refuses(&[&["stencil", "-o", "y.npy"], arguments].concat(), words);
    refuses(&["u[1] +", "u=x.npy"], &["column 7"]);
    refuses(&["w[1]", "u=x.npy"], &["`w`"]);
    refuses(&["u[1]", "u=x.npy", "--boundary", "torus"], &["`torus`", "wrap"]);
    refuses(&["u[1]", "x.npy"], &["NAME=FILE"]);
    refuses(&["u[1]", "u=x.npy", "u=x.npy"], &["twice"]);
    refuses(&["u[20]", "u=x.npy"], &["x.npy"]);
    refuses(&["u[1] + v[0,0]", "u=x.npy", "v=grid.npy"], &["grid.npy", "(2, 3)"]);
    refuses(&["u[1] + v[0]", "u=x.npy", "v=single.npy"], &["single.npy", "float32"]);
}

#[test]
fn weights_and_constants_do_not_wrap_or_truncate() {
    let folder = Folder::new().with("u.npy", &[200u8, 250, 10, 0, 255], &[5]).with("w.npy", &[-1i64, 0, 1], &[3]);
    let prints =
        |boundary| folder.prints(&["stencil", "correlate(u, w)", "u=u.npy", "w=w.npy", "--boundary", boundary]);
    assert_eq!(prints("nearest"), "[  50 -190 -250  245  255]\n");
    assert_eq!(prints("constant=0.5"), "[ 249.5 -190.0 -250.0  245.0    0.5]\n");
}
