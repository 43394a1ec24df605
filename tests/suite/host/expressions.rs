//! `Expr` and its text form, which need no device.

use fastrand::Rng;
use ndgpu::{Complex64, DType, ErrorKind, Expr, Op, Scalar};

use crate::support::{assert_error, seeds};

fn parse(text: &str) -> Expr {
    Expr::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn precedence_is_pythons() {
    let [a, b, c] = &["a", "b", "c"].map(Expr::variable);
    let cases = [
        ("a*b + sin(c)**2", a * b + c.sin().pow(2)),
        ("-a**b", -a.pow(b)),
        ("-2**a", -Expr::from(2).pow(a)),
        ("a**-b*c", a.pow(-b) * c),
        ("a**b**c", a.pow(b.pow(c))),
        ("a-b-c", (a - b) - c),
        ("a//b%c", a.floor_divide(b) % c),
        ("a<<b+c", a << (b + c)),
        ("a|b^c&a>>1", a | (b ^ (c & (a >> 1)))),
        ("a&b==c", (a & b).equal(c)),
        ("~(a<=b)|(b!=c)", !a.less_equal(b) | b.not_equal(c)),
        ("np.where(a>0, float32(b), np.arctan2(b, c),)", a.greater(0).r#where(b.astype(DType::F32), b.atan2(c))),
        ("\n t = a + 1  # first\r\n t = (t\n * t); t / \\\n b\n", (a + 1) * (a + 1) / b),
    ];
    for (text, expected) in cases {
        assert_eq!(parse(text), expected, "{text}");
    }
    assert_ne!(parse("a + b"), parse("b + a"));
    assert_ne!(parse("a + 1"), parse("a + 1.0"));
    assert_eq!(Expr::parse_all("t = a * b; t, t + c").unwrap(), [a * b, a * b + c]);
}

#[test]
fn literals_keep_their_kind() {
    let cases: [(&str, Scalar); 9] = [
        ("1_000", 1000.into()),
        ("0xfe", 254.into()),
        ("0b101", 5.into()),
        ("18446744073709551615", u64::MAX.into()),
        ("1.", 1.0.into()),
        ("-.5e-1", (-0.05).into()),
        ("2.5J", Complex64::new(0.0, 2.5).into()),
        ("True", true.into()),
        ("-inf", f64::NEG_INFINITY.into()),
    ];
    for (text, expected) in cases {
        assert_eq!(parse(text).as_constant(), Some(expected), "{text}");
    }
    assert_eq!(parse("0xe+1"), Expr::from(14) + 1);
}

#[test]
fn mistakes_show_their_line_and_column() {
    let error = Expr::parse("t = 2 * σ\nt + * 3").unwrap_err().to_string();
    assert_eq!(error, "line 2, column 5: expected a number, a name or `(`, but found `*`\n    t + * 3\n        ^");
    for (text, parts) in [
        ("", ["line 1, column 1", "found the end"]),
        ("σ + (b\n", ["line 1, column 7", "`)`"]),
        ("a b", ["column 3", "an operator"]),
        ("a\nb", ["line 2, column 1", "nothing after the result"]),
        ("t = a", ["column 6", "the result"]),
        ("1 + sine(a)", ["column 5", "no function `sine`"]),
        ("hypot(a)", ["column 1", "takes 2 arguments, not 1"]),
        ("a + 2x", ["column 5", "`2x` is not a number"]),
        ("a > 0 & a < 1", ["column 11", "parentheses"]),
        ("a and b", ["column 3", "`&`"]),
        ("a if b else c", ["column 3", "where("]),
        ("1 + u[-1]", ["column 5", "no subscripts"]),
        ("a $ b", ["column 3", "`$`"]),
        ("a, b", ["one expression", "lists 2"]),
    ] {
        assert_error(Expr::parse(text), ErrorKind::Value, &parts);
    }
    assert_error(
        parse("2 * (x & 1)").derivative("x"),
        ErrorKind::Value,
        &["column 8", "bitwise_and", "differentiable"],
    );
}

#[test]
fn text_has_limits() {
    let nested = |depth: usize| format!("{}x{}", "a<a|a^a&a<<a+a*sin(".repeat(depth), ")".repeat(depth));
    parse(&nested(Expr::MAX_TEXT_NESTING));
    for text in [nested(Expr::MAX_TEXT_NESTING + 1), "(".repeat(60_000), "-".repeat(60_000), "x**".repeat(20_000)] {
        let error = Expr::parse(&text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Value);
        assert!(error.to_string().contains("64 deep") && error.to_string().len() < 400, "{error}");
    }
    parse(&("x+".repeat(Expr::MAX_TEXT_LENGTH / 2 - 1) + "x "));
    assert_error(Expr::parse(&" ".repeat(Expr::MAX_TEXT_LENGTH + 1)), ErrorKind::Value, &["65537", "65536"]);
}

#[test]
fn printed_expressions_read_back() {
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let mut pool: Vec<_> = ["x", "t0", "-x", "x * -3", "x + 1e-300", "x / 2j", "x | True"].map(parse).into();
        for _ in 0..rng.usize(1..80) {
            // The operations that have symbols come early in the table.
            let op = *rng.choice(&Op::ALL[..if seed % 2 == 0 { 36 } else { Op::ALL.len() }]).unwrap();
            let mut operands: Vec<_> = (1..op.arity()).map(|_| rng.choice(&pool).unwrap().clone()).collect();
            operands.insert(rng.usize(..op.arity()), pool[pool.len() - 1].clone());
            let made = Expr::apply(op, operands).unwrap();
            pool.push(if rng.u8(..10) == 0 { made.astype(*rng.choice(DType::ALL).unwrap()) } else { made });
        }
        let expr = pool.pop().unwrap();
        assert_eq!(parse(&expr.to_string()), expr, "seed {seed}");
    }
    assert_eq!(parse("(-2)**x * (a/b) - sin(a/b)").to_string(), "t0 = a / b; (-2) ** x * t0 - sin(t0)");
}

#[test]
fn jumbled_text_is_read_or_refused_with_a_place() {
    let pieces: Vec<_> = "x é 1 . e 0x j _ ( ) [ ] , ; = * - < # \\ \n \r np sin \u{feff} ²".split(' ').collect();
    for seed in seeds(5000) {
        let mut rng = Rng::with_seed(seed);
        let text: String = (0..rng.usize(0..8)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        if let Err(error) = Expr::parse_all(&text) {
            assert!(error.to_string().starts_with("line "), "{text:?}: {error}");
        }
    }
}

#[test]
fn deep_and_shared_graphs_cost_only_their_size() {
    let x = Expr::variable("x");
    let deep = (0..50_000).fold(x.clone(), |inner, _| inner.sin());
    let slope = deep.derivative("x").unwrap().substitute(&[("x", Expr::variable("y"))]);
    assert_eq!(slope.variables(), ["y"]);
    assert!(deep.to_string().len() < 8 * 50_000);

    let doubled = (0..200).fold(x, |inner, _| &inner * &inner);
    assert!(doubled.derivative("x").unwrap().to_string().len() < 20_000);
    assert_eq!(parse(&doubled.to_string()), doubled);
}

#[test]
fn substitution_is_simultaneous() {
    let swapped = parse("a - 2 * b + c").substitute(&[("a", parse("b")), ("b", parse("a / 3"))]);
    assert_eq!(swapped, parse("b - 2 * (a / 3) + c"));
    assert_eq!(swapped.variables(), ["b", "a", "c"]);
}

#[test]
fn the_host_evaluates_numbers() {
    let diagonal = parse("hypot(2 * r, maximum(l, 1))");
    assert_eq!(diagonal.evaluate(&[("r", 1.5.into()), ("l", 4.0.into())]), Ok(Scalar::Float(5.0)));
    assert_error(diagonal.evaluate(&[("r", 1.5.into())]), ErrorKind::Value, &["column 22", "`l` has no value"]);
    assert_error(parse("float32(1)").evaluate(&[]), ErrorKind::Value, &["only in a kernel"]);
}

#[test]
fn a_mistake_can_be_blamed_on_the_text_around_it() {
    let file = "size = 1\narea = a $ b\n";
    let error = Expr::parse(&file[16..]).unwrap_err().during("area");
    let (offset, cause) = error.place().unwrap();
    let moved = ndgpu::Error::new(error.kind(), cause).at(file, 16 + offset).to_string();
    assert!(moved.starts_with("line 2, column 10: ") && moved.contains("area = a $ b"), "{moved}");
    assert_eq!(moved.matches("column").count(), 1);
}

#[test]
fn the_host_evaluates_real_expressions() {
    let text = "where((x > a) & ~(x > 3), sin(x) / a, clip(x, 1, 3.5) ** 2), a * 2, 1 / 2 + (x == 2)";
    let evaluator = ndgpu::Evaluator::new(&Expr::parse_all(text).unwrap(), &["x", "a"]).unwrap();
    let expected = [[1.0, 2f64.sin() / 1.5, 12.25], [3.0; 3], [0.5, 1.5, 0.5]];
    assert_eq!(evaluator.run(&[&[0.0, 2.0, 4.0], &[1.5]]).unwrap(), expected);
    assert_error(evaluator.run(&[&[0.0; 3], &[1.5; 2]]), ErrorKind::Shape, &["3 and 2"]);
    for (text, part) in [("y", "`y`"), ("x & 1", "bitwise_and"), ("2j", "real"), ("(x > 0) + (x > 1)", "truth")] {
        let error = ndgpu::Evaluator::new(&[parse(text)], &["x"]).unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
    }
}
