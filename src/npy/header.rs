//! The header of a .npy file: a magic string, a version, and a Python dictionary.
//!
//! The parser takes only the flat dictionary that NumPy writes for numeric arrays. It neither recurses nor backtracks,
//! so no header costs more than one pass.

use std::io::{self, Read};

use crate::DType;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// All that version 1 can hold. Only structured dtypes need more.
const LONGEST_HEADER: usize = u16::MAX as usize;

/// NumPy starts the data at a multiple of this.
const DATA_ALIGNMENT: usize = 64;

const TYPE_CODES: [(&str, DType); 14] = [
    ("b1", DType::Bool),
    ("i1", DType::I8),
    ("i2", DType::I16),
    ("i4", DType::I32),
    ("i8", DType::I64),
    ("u1", DType::U8),
    ("u2", DType::U16),
    ("u4", DType::U32),
    ("u8", DType::U64),
    ("f2", DType::F16),
    ("f4", DType::F32),
    ("f8", DType::F64),
    ("c8", DType::C64),
    ("c16", DType::C128),
];

#[derive(Debug)]
pub(super) struct Header {
    pub dtype: DType,
    pub big_endian: bool,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
}

pub(super) fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

impl Header {
    /// Leaves `reader` at the first byte of the data.
    pub fn read(reader: &mut impl Read) -> io::Result<Header> {
        let mut start = Vec::new();
        reader.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        match &start[..] {
            start if start == MAGIC => {}
            [] => return Err(invalid("the file is empty")),
            [b'P', b'K', ..] => return Err(invalid("this is a .npz archive; unzip it to get its .npy files")),
            [0x80, 2..=5, ..] => return Err(invalid("this is a pickle, not a .npy file; write it with numpy.save")),
            start if MAGIC.starts_with(start) => return Err(truncated()),
            _ => return Err(invalid("this is not a .npy file; write it with numpy.save")),
        }

        let mut fill = |bytes: &mut [u8]| {
            let name_the_cause = |e: io::Error| if e.kind() == io::ErrorKind::UnexpectedEof { truncated() } else { e };
            reader.read_exact(bytes).map_err(name_the_cause)
        };
        let (mut version, mut length) = ([0; 2], [0; 4]);
        fill(&mut version)?;
        match version {
            [1, 0] => fill(&mut length[..2])?,
            [2 | 3, 0] => fill(&mut length)?,
            [major, minor] => return Err(invalid(format!(".npy version {major}.{minor} is not 1.0, 2.0 or 3.0"))),
        }
        let length = u32::from_le_bytes(length) as usize;
        if length > LONGEST_HEADER {
            return Err(invalid(format!("the header claims {length} bytes, over the limit of {LONGEST_HEADER}")));
        }
        let mut text = vec![0; length];
        fill(&mut text)?;
        Parser { rest: &text }.header()
    }

    /// The size of the data. As in NumPy, the other extents of an empty array must fit in memory too.
    pub fn data_bytes(&self) -> io::Result<usize> {
        let bytes =
            self.shape.iter().try_fold(self.dtype.itemsize(), |bytes, &extent| bytes.checked_mul(extent.max(1)));
        match bytes.filter(|&bytes| isize::try_from(bytes).is_ok()) {
            None => Err(invalid("the shape in the header is impossibly large")),
            Some(_) if self.shape.contains(&0) => Ok(0),
            Some(bytes) => Ok(bytes),
        }
    }

    /// Version 1.0, which holds any header of ours.
    pub fn to_bytes(&self) -> Vec<u8> {
        let code = TYPE_CODES.iter().find(|(_, dtype)| *dtype == self.dtype).expect("every dtype has a code").0;
        let byte_order = match (self.dtype.itemsize(), self.big_endian) {
            (1, _) => '|',
            (_, true) => '>',
            (_, false) => '<',
        };
        let fortran_order = if self.fortran_order { "True" } else { "False" };
        let extents = self.shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let comma = if self.shape.len() == 1 { "," } else { "" };
        let text = format!(
            "{{'descr': '{byte_order}{code}', 'fortran_order': {fortran_order}, 'shape': ({extents}{comma}), }}"
        );

        let preamble = MAGIC.len() + 4;
        let length = (preamble + text.len() + 1).next_multiple_of(DATA_ALIGNMENT) - preamble;
        let padded = format!("{text:width$}\n", width = length - 1);
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
    }
}

fn truncated() -> io::Error {
    invalid("the file is truncated: it ends inside its header")
}

fn malformed(detail: &str) -> io::Error {
    invalid(format!("the header is malformed: {detail}"))
}

/// Makes a file's bytes fit for a message of one short line.
fn quoted(text: &[u8]) -> String {
    format!("'{}'", text[..text.len().min(24)].escape_ascii())
}

struct Parser<'a> {
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    fn header(mut self) -> io::Result<Header> {
        let (mut descr, mut fortran_order, mut shape) = (None, None, None);
        self.expect("{")?;
        while !self.accept("}") {
            let key = self.string()?;
            self.expect(":")?;
            let repeated = match key {
                b"descr" => descr.replace(self.descr()?).is_some(),
                b"fortran_order" => fortran_order.replace(self.boolean()?).is_some(),
                b"shape" => shape.replace(self.shape()?).is_some(),
                _ => return Err(malformed(&format!("unknown key {}", quoted(key)))),
            };
            if repeated {
                return Err(malformed(&format!("{} is given twice", quoted(key))));
            }
            if !self.accept(",") {
                self.expect("}")?;
                break;
            }
        }
        if !self.rest.trim_ascii().is_empty() {
            return Err(self.unexpected("the end"));
        }
        let (dtype, big_endian) = descr.ok_or_else(|| malformed("'descr' is missing"))?;
        let fortran_order = fortran_order.ok_or_else(|| malformed("'fortran_order' is missing"))?;
        let shape = shape.ok_or_else(|| malformed("'shape' is missing"))?;
        Ok(Header { dtype, big_endian, fortran_order, shape })
    }

    fn descr(&mut self) -> io::Result<(DType, bool)> {
        if self.accept("[") {
            return Err(invalid("it holds a structured array; save each field as an array of its own"));
        }
        let descr = self.string()?;
        let (big_endian, code) = match descr {
            [b'>', code @ ..] => (true, code),
            [b'<', code @ ..] => (false, code),
            [b'|' | b'=', code @ ..] | code => (cfg!(target_endian = "big"), code),
        };
        if let Some(&(_, dtype)) = TYPE_CODES.iter().find(|(known, _)| known.as_bytes() == code) {
            return Ok((dtype, big_endian));
        }
        let contents = match code {
            [b'O', ..] => "pickled Python objects",
            [b'U' | b'S', ..] => "strings",
            [b'M' | b'm', ..] => "dates or durations",
            b"f12" | b"f16" | b"c24" | b"c32" => "long doubles",
            _ => "an unknown type",
        };
        Err(invalid(format!(
            "it holds {contents} (dtype {}), not bools, integers, floats or complex numbers of up to 64 bits a part",
            quoted(descr)
        )))
    }

    fn shape(&mut self) -> io::Result<Vec<usize>> {
        let mut shape = Vec::new();
        self.expect("(")?;
        while !self.accept(")") {
            shape.push(self.extent()?);
            if !self.accept(",") {
                self.expect(")")?;
                break;
            }
        }
        Ok(shape)
    }

    fn extent(&mut self) -> io::Result<usize> {
        self.rest = self.rest.trim_ascii_start();
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        if digits.is_empty() {
            return Err(self.unexpected("an extent"));
        }
        // Python 2 wrote long integers with a suffix.
        self.rest = rest.strip_prefix(b"L").unwrap_or(rest);
        String::from_utf8_lossy(digits).parse().map_err(|_| invalid("the shape in the header is impossibly large"))
    }

    fn boolean(&mut self) -> io::Result<bool> {
        if self.accept("True") {
            Ok(true)
        } else if self.accept("False") {
            Ok(false)
        } else {
            Err(self.unexpected("True or False"))
        }
    }

    fn string(&mut self) -> io::Result<&'a [u8]> {
        if let [quote @ (b'\'' | b'"'), rest @ ..] = self.rest.trim_ascii_start()
            && let Some(end) = rest.iter().position(|byte| byte == quote)
        {
            self.rest = &rest[end + 1..];
            return Ok(&rest[..end]);
        }
        Err(self.unexpected("a string"))
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> io::Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected(&format!("'{token}'"))) }
    }

    fn unexpected(&self, wanted: &str) -> io::Error {
        malformed(&format!("expected {wanted} at {}", quoted(self.rest.trim_ascii())))
    }
}
