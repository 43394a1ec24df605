use std::fs;
use std::io::Cursor;

use ndgpu::Complex32;

use crate::{Folder, count, run};

#[test]
fn values_print_as_numpy_lays_them_out() {
    let folder = Folder::new()
        .with("cube.npy", &[1i32, -2, 3, 4, 5, 6, 7, 8], &[2, 2, 2])
        .with("long.npy", &count(2000), &[2000])
        .with("complex.npy", &[Complex32::new(0.1, -2.0), Complex32::new(3.0, 1e20)], &[2])
        .with::<f32>("empty.npy", &[], &[0, 3]);
    let printed = |file| folder.prints(&["einsum", "...", file]);
    assert_eq!(printed("cube.npy"), "[[[ 1 -2]\n  [ 3  4]]\n\n [[ 5  6]\n  [ 7  8]]]\n");
    assert_eq!(printed("long.npy"), "[   0.0    1.0    2.0 ... 1997.0 1998.0 1999.0]\n");
    assert_eq!(printed("complex.npy"), "[ 0.1-2.0j 3.0+1e20j]\n");
    assert_eq!(printed("empty.npy"), "[]\n");
}

#[test]
fn a_picture_has_viridis_from_least_to_greatest() {
    let folder = Folder::new().with("x.npy", &[-1.0, 3.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3.0], &[2, 3]);
    assert!(folder.prints(&["stencil", "u", "u=x.npy", "-o", "x.PNG"]).contains("from -1.0"));
    let mut reader = png::Decoder::new(Cursor::new(fs::read(folder.path("x.PNG")).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    let zoom = frame.width as usize / 3;
    assert!(zoom > 100 && frame.height as usize == 2 * zoom);
    let colour = |cell: usize| &pixels[cell / 3 * zoom * frame.line_size + cell % 3 * zoom * 3..][..3];
    // Matplotlib's viridis runs from #440154 to #fde725.
    let (purple, yellow) = ([0x44, 0x01, 0x54], [0xfd, 0xe7, 0x25]);
    assert_eq!([0, 1, 2, 3, 4, 5].map(colour), [purple, yellow, [160; 3], [255; 3], [0; 3], yellow]);
}

#[test]
fn an_output_that_cannot_be_written_is_refused() {
    let folder = Folder::new().with("x.npy", &count(4), &[4]).with("z.npy", &[Complex32::I], &[1, 1]);
    folder.refuses(&["einsum", "i", "x.npy", "-o", "y.png"], &["y.png", "(4,)"]);
    folder.refuses(&["einsum", "ij", "z.npy", "-o", "y.png"], &["y.png", "complex64"]);
    folder.refuses(&["einsum", "i", "x.npy", "-o", "y.csv"], &["y.csv", ".npy and .png"]);
    folder.refuses(&["einsum", "i", "x.npy", "-o", "absent/y.npy"], &["no folder absent"]);
    folder.refuses(&["einsum", "i", "x.npy", "-o", "."], &["is a folder"]);
}

fn two_fields() -> Folder {
    Folder::new().with("u.npy", &count(40_000), &[40_000]).with("v.npy", &count(40_000), &[40_000])
}

fn stepping<'a>(first: &'a str, second: &'a str) -> [&'a str; 10] {
    ["stencil", "u+v,u", "u=u.npy", "v=v.npy", "--steps", "2", "-o", first, "-o", second]
}

#[test]
fn a_failed_command_leaves_every_earlier_file_as_it_was() {
    let folder = two_fields();
    folder.refuses(&stepping("u.npy", "v.png"), &["v.png", "(40000,)"]);
    folder.refuses(&stepping("new.npy", "v.png"), &["v.png"]);
    if cfg!(target_os = "linux") {
        folder.refuses(&stepping("u.npy", "/dev/full"), &["/dev/full"]);
        let before = folder.contents();
        let mut unprintable = folder.command(&["einsum", "i->", "u.npy", "--explain", "-o", "v.npy"]);
        assert_eq!(run(unprintable.stdout(fs::File::create("/dev/full").unwrap())).status, Some(1));
        assert_eq!(folder.contents(), before);
    }
}

#[test]
fn two_paths_to_one_file_are_refused() {
    let folder = two_fields();
    folder.refuses(&stepping("o.npy", "./o.npy"), &["./o.npy", "twice"]);
    folder.refuses(&stepping("u.npy", folder.path("u.npy").to_str().unwrap()), &["twice"]);
    #[cfg(unix)]
    for (target, inside) in [(folder.path("o.npy"), ""), (folder.path(""), "/o.npy")] {
        let elsewhere = Folder::new();
        std::os::unix::fs::symlink(target, elsewhere.path("link")).unwrap();
        folder.refuses(&stepping("o.npy", &format!("{}{inside}", elsewhere.path("link").display())), &["twice"]);
    }
}

#[test]
fn a_reader_that_has_gone_loses_no_file() {
    let (folder, (reader, writer)) = (two_fields(), std::io::pipe().unwrap());
    drop(reader);
    let outcome = run(folder.command(&["einsum", "i->", "u.npy", "--explain", "-o", "sum.npy"]).stdout(writer));
    assert_eq!((outcome.status, folder.load("sum.npy").item::<f64>().unwrap()), (Some(0), 799_980_000.0));
}

/// The second output is a pipe that fills up, so the signal comes while the first is a finished draft.
#[cfg(unix)]
#[test]
fn a_signal_while_saving_leaves_no_file_behind() {
    use std::io::Read;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let folder = two_fields();
    let before = folder.contents();
    for signal in [2, 15] {
        let mut child = folder.command(&stepping("u.npy", "/dev/stdout")).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 6]).unwrap();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(folder.contents(), before);
    }
}
