//! Reads the correctly rounded values that `scripts/reference_values.py` writes.

use ndgpu::Op;

const FILE: &[u8] = include_bytes!("reference.bin");

/// The rows of one function's table: its operands and then its result. `kind` is `real` or `complex`.
pub fn rows(op: Op, kind: &str) -> Vec<Vec<f64>> {
    let mut rest = FILE.strip_prefix(b"ndgpu reference values 1\n").expect("a known version of the file");
    while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
        let header: Vec<&str> = str::from_utf8(&rest[..end]).unwrap().split(' ').collect();
        let listed: Op = header[0].parse().unwrap();
        let row_bytes = (listed.arity() + 1) * if header[1] == "real" { 8 } else { 16 };
        let table;
        (table, rest) = rest[end + 1..].split_at(row_bytes * header[2].parse::<usize>().unwrap());
        if listed == op && header[1] == kind {
            let numbers = |row: &[u8]| row.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
            return table.chunks(row_bytes).map(numbers).collect();
        }
    }
    panic!("there is no {kind} table for {op}");
}
