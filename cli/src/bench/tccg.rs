//! The 24 default contractions of TCCG, the benchmark of Springer and Bientinesi (arXiv:1607.00145).

/// The size that TCCG itself aims at for a contraction's operand of highest rank.
pub const FULL_MIB: u16 = 200;
/// For software adapters: the largest contraction then has the FLOPs of 2.3 matmuls of 1024^3.
pub const SCALED_MIB: u16 = 3;

/// In TCCG's order, from bandwidth-bound to compute-bound. TCCG is column-major, so each operand is reversed here.
/// The second item is a label whose extent is always 24.
pub const CONTRACTIONS: [(&str, Option<char>); 24] = [
    ("dabfe,fc->edcba", Some('c')),
    ("dacfe,fb->edcba", Some('b')),
    ("aebd,ce->dcba", Some('c')),
    ("afbce,df->edcba", Some('d')),
    ("aced,eb->dcba", Some('b')),
    ("adb,cd->cba", Some('c')),
    ("dabe,ec->dcba", Some('c')),
    ("aged,cbfg->fedcba", None),
    ("bgfd,caeg->fedcba", None),
    ("bged,cafg->fedcba", None),
    ("cged,bafg->fedcba", None),
    ("acd,db->cba", Some('b')),
    ("ae,dcbe->dcba", None),
    ("be,dcea->dcba", None),
    ("ce,deba->dcba", None),
    ("ceda,dbe->cba", None),
    ("dac,bcd->ba", None),
    ("dca,cbd->ba", None),
    ("dca,bd->cba", None),
    ("cda,db->cba", None),
    ("ca,bc->ba", None),
    ("fbea,cedf->dcba", None),
    ("dfae,cebf->dcba", None),
    ("fbea,ecfd->dcba", None),
];

/// The shapes of a contraction's two f32 inputs, by TCCG's rule.
pub fn shapes(subscripts: &str, fixed: Option<char>, target_mib: u16) -> Vec<Vec<usize>> {
    let terms: Vec<&str> = subscripts.split([',', '-', '>']).filter(|term| !term.is_empty()).collect();
    let rank = terms.iter().map(|term| term.len()).max().unwrap_or(1);
    let side = (f64::from(target_mib) * f64::from(1 << 18)).powf(1.0 / rank as f64);
    let extent = |label: char| {
        if Some(label) == fixed {
            24
        } else if terms.iter().any(|term| term.ends_with(label)) {
            24 * ((side + 23.0) / 24.0) as usize
        } else {
            // The nearest multiple of 4. Ties go down.
            4 * ((side / 4.0 - 0.5).ceil() as usize).max(1)
        }
    };
    terms[..2].iter().map(|term| term.chars().map(extent).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_full_size_has_tccg_s_extents() {
        let full = |rank: usize| shapes(CONTRACTIONS[rank - 1].0, CONTRACTIONS[rank - 1].1, FULL_MIB);
        assert_eq!(full(1), [vec![36, 48, 36, 36, 48], vec![36, 24]]);
        assert_eq!(full(8), [[24, 24, 20, 24], [20, 20, 20, 24]]);
        assert_eq!(full(12), [vec![384, 376, 384], vec![384, 24]]);
        assert_eq!(full(21), [[7248, 7248], [7240, 7248]]);
        assert_eq!(full(23), [[84, 96, 96, 96], [84, 96, 84, 96]]);
    }
}
