//! Turns the points of either format into data sets.

use super::columns::Role;
use super::{DataFile, DataSet, MOST_SETS, refuse};
use crate::Result;

/// A value for each [`Role`], with q and its resolution in 1/Å. Zero stands for none.
pub(super) type Point = [f64; 6];

/// Why a point is of no use, if it is not.
pub(super) fn flaw(point: &Point) -> Option<String> {
    match Role::ALL.into_iter().find(|&role| !point[role as usize].is_finite()) {
        Some(role) => Some(format!("{} has no value", role.name())),
        None => (point[Role::Q as usize] == 0.0).then(|| "q is 0".into()),
    }
}

/// Adds the points as a set like `template`, or as two if some were measured with a slit and some with a pinhole.
pub(super) fn add_sets(file: &mut DataFile, mut points: Vec<Point>, template: &DataSet) -> Result<()> {
    let [dq, length, width] = [Role::Dq, Role::SlitLength, Role::SlitWidth].map(|role| role as usize);
    for point in &mut points {
        // NIST's way to give a slit's length.
        if point[dq] < 0.0 && point[length] == 0.0 {
            (point[dq], point[length]) = (0.0, -point[dq]);
        }
    }
    points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let (slit, pinhole): (Vec<_>, Vec<_>) =
        points.into_iter().partition(|point| point[length] != 0.0 || point[width] != 0.0);
    let is_mixed = !slit.is_empty() && !pinhole.is_empty();

    for (points, kind) in [(pinhole, "pinhole"), (slit, "slit")].into_iter().filter(|(points, _)| !points.is_empty()) {
        let column = |role: Role| points.iter().map(|point| point[role as usize]).collect::<Vec<_>>();
        let optional = |role| Some(column(role)).filter(|values| values.iter().any(|&value| value != 0.0));
        let mut set = DataSet {
            name: if is_mixed { format!("{} {kind}", template.name).trim().into() } else { template.name.clone() },
            q: column(Role::Q),
            intensity: column(Role::Intensity),
            error: optional(Role::Error),
            dq: optional(Role::Dq),
            slit_length: optional(Role::SlitLength),
            slit_width: optional(Role::SlitWidth),
            ..template.clone()
        };
        set.convert_intensity();
        file.sets.push(set);
    }
    if file.sets.len() > MOST_SETS {
        return refuse(format!("it has more than {MOST_SETS} data sets"));
    }
    Ok(())
}
