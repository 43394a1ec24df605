//! Text at and past the limits on depth, from a thread with little stack.

use ndgpu::{DType, ElementwiseKernel, ErrorKind, Expr, RawKernel, Result, args};

use crate::support::*;

fn on_a_small_stack(work: impl FnOnce() + Send) {
    // A driver needs more than this to open.
    device();
    let builder = std::thread::Builder::new().stack_size(256 << 10);
    std::thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap());
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

/// The value of `r` after `body`, where `n` is `input`.
fn launch((declarations, body): (String, String), input: usize) -> Result<u32> {
    let source = format!("{declarations}\nfn kernel(id: vec3u) {{ let n = input(); var r = 0u; {body} y_set(r); }}");
    let y = device().zeros(&[], DType::U32)?;
    RawKernel::new(source).output("y").parameter("input", DType::U32).launch(&[1], args![y = &y, input = input])?;
    y.item()
}

/// Declarations and a body, of some depth, that give `r` the value of `n` when that is the depth.
type Shape = fn(usize) -> (String, String);

/// Each with a depth that works, one that is refused, and a part of the message.
const SHAPES: &[(Shape, usize, usize, &str)] = &[
    (
        |n| (String::new(), format!("if n == 0 {{}}{}", numbered(n, |k| format!("else if n=={k}{{r={k};}}")))),
        60,
        9000,
        "nested",
    ),
    (
        |n| (String::new(), format!("if n == 0 {{}}{} else {{ r = n; }}", "else if n==0{}".repeat(n))),
        60,
        12_000,
        "nested",
    ),
    (|n| (String::new(), format!("{}r = n;{}", "if n > 0 {".repeat(n), "}".repeat(n))), 60, 12_000, "nested"),
    (|n| (String::new(), format!("r = vec2(n){}.x;", ".yx".repeat(n))), 1000, 20_000, "1024 symbols"),
    (
        |n| {
            (
                String::new(),
                format!("r = {}vec2(n){}.x;", "(".repeat(n), ").yx.yx.yx.yx.yx.yx.yx.yx.yx.yx.yx.yx".repeat(n)),
            )
        },
        60,
        150,
        "1024 symbols",
    ),
    (|n| (String::new(), format!("r = {}n;", "~~".repeat(n))), 90, 20_000, "1024 symbols"),
    (|n| (String::new(), format!("r = select(0u, n, true{});", " == true".repeat(n))), 1, 20_000, "1024 symbols"),
    (|n| (String::new(), format!("r = {}n{};", "array(".repeat(n), ")[0]".repeat(n))), 60, 20_000, "1024 symbols"),
    (
        |n| (numbered(n, |k| format!("const c{}=c{k}+1;", k - 1)) + &format!("const c{n}=0u;"), "r = c0;".into()),
        250,
        10_000,
        "256 deep",
    ),
    (
        |n| (numbered(n, |k| format!("alias t{k}=t{};", k - 1)) + "alias t0=u32;", format!("r = t{n}(n);")),
        250,
        10_000,
        "256 deep",
    ),
    (
        |n| {
            (
                numbered(n, |k| format!("fn g{k}()->u32{{return g{}()+1;}}", k - 1)) + "fn g0()->u32{return 0;}",
                format!("r = g{n}();"),
            )
        },
        250,
        7000,
        "256 deep",
    ),
    (
        |n| {
            (
                numbered(n, |k| format!("fn g{k}()->u32{{return max(g{0}(),g{0}())+1;}}", k - 1))
                    + "fn g0()->u32{return 0;}",
                format!("r = g{n}();"),
            )
        },
        6,
        60,
        "inlined",
    ),
];

#[test]
fn deep_wgsl_runs_up_to_its_limits_and_is_refused_past_them() {
    on_a_small_stack(|| {
        for &(shape, allowed, refused, cause) in SHAPES {
            assert_eq!(launch(shape(allowed), allowed), Ok(allowed as u32), "{:?}", shape(2));
            assert_error(launch(shape(refused), 0), ErrorKind::Value, &[cause, "line"]);
        }
        assert_error(
            launch((" ".repeat(RawKernel::MAX_SOURCE_LENGTH), String::new()), 0),
            ErrorKind::Value,
            &["262144"],
        );
    });
}

#[test]
fn the_deepest_expression_needs_little_stack() {
    on_a_small_stack(|| {
        let nested = |depth: usize| format!("{}x{}", "abs(".repeat(depth), ")".repeat(depth));
        let kernel = ElementwiseKernel::parse(&nested(Expr::MAX_TEXT_NESTING - 1)).unwrap();
        assert_eq!(values(&kernel.run(args![x = vector(&[-2])]).unwrap()[0]), [2.0]);
        assert_error(Expr::parse(&nested(10_000)), ErrorKind::Value, &["nested"]);
        let subscripts = format!("i{}", " ".repeat(1 << 20));
        assert_error(ndgpu::einsum(&subscripts, &[&vector(&[1])]), ErrorKind::Value, &["1048576"]);
    });
}

/// Mesa's software adapters ignore conditions past 80 levels, which code can reach without looking deep.
#[test]
fn long_chains_of_branches_are_right_or_refused() {
    let chains: [(&str, &str, &str); 7] = [
        ("if n == 0 {}", "else if n == K { r = K; }", ""),
        ("", "if n == K { return K; }", ""),
        ("switch n {", "case K { r = K; }", "default {} }"),
        ("switch n {", "case K { return K; }", "default {} }"),
        ("loop {", "if n == K { r = K; break; }", "break; }"),
        ("for (var i = 0u; i < launch_size().y; i++) {", "if n == K { r = K; continue; }", "}"),
        ("", "if n == K { r = K; }", ""),
    ];
    for ((start, link, end), count) in chains.into_iter().flat_map(|chain| [(chain, 30), (chain, 70), (chain, 90)]) {
        let links = numbered(count, |k| link.replace('K', &k.to_string()));
        let source = format!(
            "fn pick(n: u32) -> u32 {{ var r = 0u; {start} {links} {end} return r; }}
             fn kernel(id: vec3u) {{ y_set(id.x, pick(id.x)); }}"
        );
        let y = device().zeros(&[count + 1], DType::U32).unwrap();
        match RawKernel::new(source).output("y").launch(&[count + 1], args![y = &y]) {
            Ok(()) => assert!(y.to_vec::<u32>().unwrap().into_iter().eq(0..=count as u32), "{count} of {link}"),
            refusal => {
                assert!(count > 30, "{link}");
                assert_error(refusal, ErrorKind::Value, &["nested", "72"]);
            }
        }
    }
}
