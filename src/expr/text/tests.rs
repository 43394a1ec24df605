use crate::dtype::DType;
use crate::expr::{Expr, Formula, Graph, Value};

#[test]
fn subscripts_reach_the_code_that_resolves_leaves() {
    let text = "u[-1, +0] + k * (u - u[-1,0])";
    let parsed = Expr::parse_with(text, &mut |name, subscripts| Ok(Expr::subscripted(name, subscripts))).unwrap();
    assert_eq!(parsed[0].to_string(), "u[-1, 0] + k * (u - u[-1, 0])");

    let (mut formula, mut taps) = (Formula::default(), Vec::new());
    let values = Graph::new(&parsed).lower(&mut formula, |formula, leaf| {
        if &*leaf.name == "k" {
            return Ok(Value::Scalar(0.5.into()));
        }
        taps.push(leaf.subscripts.to_vec());
        Ok(formula.input(taps.len() - 1, DType::F32).into())
    });
    assert_eq!(formula.own_dtype(values.unwrap()[0]), DType::F32);
    assert_eq!(taps, [vec![-1, 0], vec![]]);
}
